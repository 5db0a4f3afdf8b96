//! What a page says of where its numbers come from.

use std::path::PathBuf;
use std::time::UNIX_EPOCH;

use pathroll_common::plan::Provenance;
use pathroll_common::time::Time;

use crate::job::JobOptions;

/// That of a job on some files; or, for `view`, that of a result in those files.
pub fn of(job: &JobOptions, files: &[PathBuf], is_view: bool) -> Provenance {
    let names: Vec<_> = files.iter().map(|file| file.display().to_string()).collect();
    let title = match files {
        [] => "Roll-up".to_owned(),
        [file, more @ ..] => {
            let name = file.file_name().unwrap_or(file.as_os_str()).display();
            format!("Roll-up of {name}{}", if more.is_empty() { "" } else { " and more" })
        }
    };
    let changed = |file: &PathBuf| {
        let about = file.metadata().ok().filter(|about| about.is_file() || about.is_dir())?;
        Some(about.modified().ok()?.duration_since(UNIX_EPOCH).ok()?.as_secs())
    };
    let seconds =
        files.iter().map(changed).collect::<Option<Vec<_>>>().and_then(|all| all.into_iter().max());
    let (what, time) = match seconds
        .and_then(|it| Time::from_unix_nanoseconds(i128::from(it) * 1_000_000_000, true))
    {
        Some(time) => (if is_view { "Result written" } else { "Data last changed" }, time),
        None => ("Data read", Time::now()),
    };
    let minute = time
        .to_string()
        .replacen('T', " ", 1)
        .chars()
        .take("2024-01-31 14:00".len())
        .collect::<String>();
    let words =
        is_view.then(|| "view".to_owned()).into_iter().chain(job.given.to_flags()).chain(names);
    let words: Vec<_> =
        words.map(|word| shlex::try_quote(&word).unwrap_or_default().into_owned()).collect();
    Provenance {
        title: job.settings.text("heading").unwrap_or(title),
        command: format!("pathroll {}", words.join(" ")).trim_end().to_owned(),
        time: format!("{what} {minute} UTC"),
    }
}
