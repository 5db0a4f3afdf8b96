//! The sessions in `tests/transcripts`, and the examples in the manual.

use pathroll_tests::{checkout, transcript};

macro_rules! sessions {
    ($($name:ident: $file:literal,)*) => {$(
        #[test]
        fn $name() {
            assert!(transcript::check(&checkout().join($file)) > 0);
        }
    )*};
}

sessions! {
    reported_faults: "tests/transcripts/cases.txt",
    error_messages: "tests/transcripts/errors.txt",
    files_as_people_save_them: "tests/transcripts/layouts.txt",
    options_and_formats: "tests/transcripts/options.txt",
    failing_machines: "tests/transcripts/faults.txt",
    limits: "tests/transcripts/limits.txt",
    numbers: "tests/transcripts/numbers.txt",
    stored_files: "tests/transcripts/stored.txt",
    the_command: "tests/transcripts/command.txt",
    conditions: "tests/transcripts/conditions.txt",
    guesses: "tests/transcripts/guesses.txt",
    presets: "tests/transcripts/presets.txt",
    wholeness: "tests/transcripts/wholeness.txt",
    launcher_inputs: "tests/transcripts/inputs.txt",
    manual_tutorial: "docs/tutorial.md",
    manual_conditions: "docs/conditions.md",
    view: "tests/transcripts/view.txt",
    readme: "README.md",
    manual_architecture: "docs/architecture.md",
    manual_cookbook: "docs/cookbook.md",
    manual_input: "docs/input.md",
    lakes: "tests/transcripts/lakes.txt",
    manual_lakes: "docs/lakes.md",
    manual_rank: "docs/rank.md",
    manual_rollup: "docs/rollup.md",
    manual_view: "docs/view.md",
    overwriting: "tests/transcripts/overwrite.txt",
    launchers: "tests/transcripts/launchers.txt",
}
