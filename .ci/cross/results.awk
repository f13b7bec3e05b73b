# Reads a test program's output. Prints each failure and adds its name to the file `names`, but only counts
# those that match `lacks`.
function end_failure() {
    if (failure == "") return
    if (match(failure, lacks)) {
        lacking[substr(failure, RSTART, RLENGTH)]++
        excused++
    } else {
        print failure
        print name >names
    }
    failure = ""
}

/^---- .* stdout ----$/ { end_failure(); failure = $0; name = $2; next }
/^failures:$/ { end_failure() }
/^test result: / { passed = $4; failed = $6; ignored = $8; skipped = $12 }
failure != "" { failure = failure "\n" $0 }

END {
    if (passed == "") {
        print "The tests crashed, or did not end in time."
        exit 1
    }
    printf "%d passed, %d failed, %d ignored on Windows, %d in not-under-wine\n", passed, failed - excused, ignored, skipped
    for (reason in lacking) printf "%d not run to their end: %s\n", lacking[reason], reason
    exit passed + excused == 0 || failed != excused
}
