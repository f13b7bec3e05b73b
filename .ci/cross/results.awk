# Reads the output of `expected` tests. Prints each failure and adds its name to the file `names`, but only counts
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
/^test result: / { passed += $4; failed += $6; ignored += $8 }
failure != "" { failure = failure "\n" $0 }

END {
    if (passed + failed + ignored != expected) {
        print "Some tests crashed, or did not end in time."
        # To try only the others again would hide that.
        close(names)
        printf "" >names
        exit 1
    }
    printf "%d passed, %d failed, %d ignored on Windows\n", passed, failed - excused, ignored
    for (reason in lacking) printf "%d not run to their end: %s\n", lacking[reason], reason
    exit passed + excused == 0 || failed != excused
}
