# frozen_string_literal: true

# The Homebrew formula, which installs a release's program. packaging/build.py fills it in.
class Afterrun < Formula
  desc "Tells you what an AI coding agent really left behind"
  homepage "@REPOSITORY@"
  version "@VERSION@"
  license any_of: ["MIT", "Apache-2.0"]

  on_macos do
    on_arm do
      url "@DOWNLOADS@/afterrun-aarch64-apple-darwin.tar.gz"
      sha256 "@aarch64-apple-darwin@"
    end
    on_intel do
      url "@DOWNLOADS@/afterrun-x86_64-apple-darwin.tar.gz"
      sha256 "@x86_64-apple-darwin@"
    end
  end

  on_linux do
    on_arm do
      url "@DOWNLOADS@/afterrun-aarch64-unknown-linux-musl.tar.gz"
      sha256 "@aarch64-unknown-linux-musl@"
    end
    on_intel do
      url "@DOWNLOADS@/afterrun-x86_64-unknown-linux-musl.tar.gz"
      sha256 "@x86_64-unknown-linux-musl@"
    end
  end

  def install
    bin.install "afterrun"
    generate_completions_from_executable(bin/"afterrun", "completions")
    (man1/"afterrun.1").write Utils.safe_popen_read(bin/"afterrun", "man")
  end

  def caveats
    "Before you uninstall it, run: afterrun hooks uninstall"
  end

  test do
    assert_match "NOT SAFE TO CLOSE", shell_output("#{bin}/afterrun demo")
  end
end
