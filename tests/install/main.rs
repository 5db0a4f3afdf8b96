//! The two ways to install, each used where the checkout is out of reach.

use pathroll_tests::Scratch;

const ROWS: &str = "/\t0\t3\t3\n/A\t0\t3\t3\n/A/B\t1\t2\t3\n/A/B/C\t2\t0\t2\n";

/// Runs a command with an empty folder mounted over the checkout.
fn without_checkout(scratch: &Scratch, command: &str) -> bstr::BString {
    scratch.write(
        "command",
        format!("set -eo pipefail; mount -t tmpfs none \"$CHECKOUT\"; {command}"),
    );
    scratch.sh("rm -rf scripts; unshare --map-root-user --mount bash command").ok()
}

#[test]
fn the_tarball_needs_nothing_else() {
    let scratch = Scratch::default();
    scratch.sh("\"$CHECKOUT/scripts/package.sh\" . && sha256sum -c *.sha256 && mkdir root && tar -C root --strip-components 1 -xzf *.tar.gz").ok();
    assert_eq!(
        without_checkout(
            &scratch,
            "ln -s root/bin/run-local.sh linked; ./linked root/examples/paths.csv"
        ),
        ROWS
    );
    assert_eq!(
        without_checkout(&scratch, "root/bin/pathroll root/examples/paths.csv | sed 1d"),
        ROWS
    );
    // There is no C library in there.
    let jailed = "chroot root /bin/pathroll-mapper --sorted /examples/paths.csv | chroot root /bin/pathroll-reducer";
    assert_eq!(without_checkout(&scratch, jailed), ROWS);
    assert_eq!(
        scratch
            .sh("grep -rl -e approx-distinct -e 'approx.-distinct' -e baseline root/share | wc -l")
            .ok(),
        "33\n"
    );
}

#[test]
fn cargo_installs_the_binaries_from_git() {
    let scratch = Scratch::default();
    let install = "cargo install --quiet --locked --debug --config profile.dev.opt-level=0 --config profile.dev.debug=false --git \"file://$CHECKOUT\" --root installed --target-dir \"$CHECKOUT/target/install\"";
    scratch.sh(&format!("{install} pathroll pathroll-mapper pathroll-reducer")).ok();
    let job =
        "PATH=installed/bin:$PATH; pathroll-mapper examples/paths.csv | sort | pathroll-reducer";
    assert_eq!(without_checkout(&scratch, job), ROWS);
    let job = "installed/bin/pathroll --no-output-header examples/paths.csv";
    assert_eq!(without_checkout(&scratch, job), ROWS);
}
