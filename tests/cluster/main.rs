//! Runs each session in this folder on one cluster of real Hadoop, Oozie, Pig, HBase and Spark.

use std::process::{Command, ExitCode};
use std::sync::RwLock;
use std::{env, fs};

use libtest_mimic::{Arguments, Trial};
use pathroll_tests::{Scratch, checkout, has_tools, transcript};

fn main() -> ExitCode {
    let mut arguments = Arguments::from_args();
    let folder = checkout().join("tests/cluster");
    let jdk = Command::new(checkout().join("tests/rig/jdk.sh")).output().unwrap().stdout;
    let javac = format!("{}/bin/javac", String::from_utf8_lossy(&jdk).trim_end());
    let can_run = has_tools(&[&javac, "mvn", "unshare", "ip"]);
    // The cluster has room for two jobs. Saving its image makes HDFS read-only for all.
    static HDFS: RwLock<()> = RwLock::new(());
    arguments.test_threads.get_or_insert(2);
    let mut files: Vec<_> =
        fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    files.retain(|file| file.extension().is_some_and(|suffix| suffix == "txt"));
    files.sort();
    let trial = |file: std::path::PathBuf| {
        let name = format!("cluster::{}", file.file_stem().unwrap().display());
        let is_exclusive = name == "cluster::image";
        let test = move || {
            let _held =
                if is_exclusive { (None, Some(HDFS.write())) } else { (Some(HDFS.read()), None) };
            assert!(transcript::check(&file) > 0);
            Ok(())
        };
        Trial::test(name, test).with_ignored_flag(!can_run)
    };
    let trials: Vec<_> = files.into_iter().map(trial).collect();

    let is_wanted =
        |trial: &Trial| !arguments.is_filtered_out(trial) && !arguments.is_ignored(trial);
    if env::var_os("RIG").is_some() || arguments.list || !trials.iter().any(is_wanted) {
        return libtest_mimic::run(&arguments, trials).exit_code();
    }
    // This builds the binaries while there is still a network.
    drop(Scratch::default());
    let mut rig = Command::new(checkout().join("tests/rig/with-cluster.sh"));
    rig.args(["env", &format!("BASH_ENV={}/helpers.sh", folder.display())]).args(env::args_os());
    rig.env("RIG_MEMORY", "8192").env("RIG_QUICK", "1");
    let passed = rig.status().unwrap().success();
    if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
