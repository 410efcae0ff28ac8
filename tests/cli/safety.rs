//! No failure, signal or mistyped argument loses a file or leaves a stale verdict.
#![cfg(unix)]

use crate::support::{BOSS, CommandOutput, STOCHASTIC_LAYER, TIMEOUT, TestDirectory};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

const ENDLESS_RUN: &str = "run s.toml --fights 1e11 --threads 1 --out runs/r";

fn create_directory_with_run() -> TestDirectory {
    let directory = TestDirectory::with(&[BOSS, STOCHASTIC_LAYER, "run.fights = 50"]);
    directory.run("run s.toml --out runs/r").assert_exit_code(0);
    directory
}

fn list_entries(directory: &TestDirectory) -> Vec<std::path::PathBuf> {
    std::fs::read_dir(directory.path("runs")).unwrap().map(|entry| entry.unwrap().path()).collect()
}

/// Runs the binary with `arguments` from a shell, after the shell commands `setup`.
fn build_shell_command(directory: &TestDirectory, setup: &str, arguments: &str) -> Command {
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("{setup}; exec \"$0\" {arguments}")]).arg(assert_cmd::cargo_bin!("affix-sim"));
    shell.current_dir(directory.path(""));
    shell
}

/// A process that would run for days. It is killed when this is dropped.
struct EndlessProcess(Child);

impl EndlessProcess {
    /// Returns once `has_started` is true.
    fn spawn(mut command: Command, has_started: impl Fn() -> bool) -> Self {
        let mut process = Self(command.stderr(Stdio::null()).spawn().unwrap());
        process.wait_until(|child| {
            assert_eq!(child.try_wait().unwrap(), None, "the process exited early");
            has_started()
        });
        process
    }

    fn spawn_run(directory: &TestDirectory, command: Command) -> Self {
        Self::spawn(command, || list_entries(directory).iter().any(|entry| entry.join("new/fights.parquet").exists()))
    }

    fn wait_until(&mut self, condition: impl Fn(&mut Child) -> bool) {
        let deadline = Instant::now() + TIMEOUT;
        while !condition(&mut self.0) {
            assert!(Instant::now() < deadline, "timed out");
            std::thread::sleep(Duration::from_millis(5));
        }
    }

    fn send_signal(&self, name: &str) {
        assert!(Command::new("sh").args(["-c", &format!("kill -{name} {}", self.0.id())]).status().unwrap().success());
    }

    /// `None` if a signal ended the process.
    fn wait_for_exit_code(&mut self) -> Option<i32> {
        self.wait_until(|child| child.try_wait().unwrap().is_some());
        self.0.wait().unwrap().code()
    }
}

impl Drop for EndlessProcess {
    fn drop(&mut self) {
        drop(self.0.kill().and_then(|()| self.0.wait()));
    }
}

/// A shell that starts the tests in the background makes every descendant ignore SIGINT.
fn is_sigint_ignored() -> bool {
    Command::new("sh").args(["-c", "kill -INT $$"]).status().unwrap().success()
}

#[test]
fn interrupt_preserves_the_previous_run_and_removes_staged_files() {
    let directory = create_directory_with_run();
    let before = directory.files("runs");
    for signal in ["TERM", "INT"].into_iter().filter(|signal| *signal != "INT" || !is_sigint_ignored()) {
        let mut process = EndlessProcess::spawn_run(&directory, directory.command(ENDLESS_RUN));
        process.send_signal(signal);
        assert_eq!(process.wait_for_exit_code(), Some(130), "{signal}");
        assert!(directory.files("runs") == before && list_entries(&directory).len() == 1, "{signal}");
    }
}

#[test]
fn signals_that_were_ignored_at_the_start_stay_ignored() {
    let directory = create_directory_with_run();
    let mut process =
        EndlessProcess::spawn_run(&directory, build_shell_command(&directory, "trap '' HUP INT", ENDLESS_RUN));
    process.send_signal("HUP");
    process.send_signal("INT");
    let count_staged_bytes = || {
        let files = list_entries(&directory).into_iter().flat_map(|entry| entry.join("new/fights.parquet").metadata());
        files.map(|file| file.len()).sum::<u64>()
    };
    let byte_count = count_staged_bytes();
    process.wait_until(|child| {
        assert_eq!(child.try_wait().unwrap(), None, "an ignored signal ended the process");
        count_staged_bytes() > byte_count
    });
    process.send_signal("TERM");
    assert_eq!(process.wait_for_exit_code(), Some(130));
}

#[test]
fn kill_preserves_the_previous_run_and_the_next_run_removes_staged_files() {
    let directory = create_directory_with_run();
    let before = directory.files("runs/r");
    drop(EndlessProcess::spawn_run(&directory, directory.command(ENDLESS_RUN)));
    assert!(directory.files("runs/r") == before && list_entries(&directory).len() == 2);
    directory.run("run s.toml --out runs/r").assert_exit_code(0);
    assert_eq!(list_entries(&directory).len(), 1);
}

/// A limit on the size of files fails a write partway, as a full disk does.
#[test]
fn failed_write_preserves_results_and_baselines() {
    let directory = create_directory_with_run();
    directory.run("check s.toml --fights 100 --update --baseline runs/b").assert_exit_code(0);
    let before = directory.files("runs");
    for arguments in ["run s.toml --fights 9000 --out runs/r", "check s.toml --fights 200 --update --baseline runs/b"] {
        let command = build_shell_command(&directory, "trap '' XFSZ; ulimit -f 1", arguments);
        CommandOutput::of(command).assert_input_error("cannot write runs/");
        assert!(directory.files("runs") == before, "{arguments}");
    }
}

#[test]
fn failed_run_preserves_the_previous_results_and_says_so() {
    let directory = create_directory_with_run();
    let before = directory.files("runs");
    directory
        .run("run s.toml --set boss.typo=1 --out runs/r")
        .assert_input_error("runs/r still holds the results of an earlier");
    assert!(directory.files("runs") == before);
}

#[test]
fn failed_gate_replaces_every_earlier_verdict() {
    let directory = create_directory_with_run();
    directory.run("rolls --rolls 20k --emit log.csv").assert_exit_code(0);
    for (passing, failing) in [
        ("rolls --observed log.csv", "rolls --observed missing.csv"),
        ("check s.toml --fights 100 --update", "check s.toml --history s.toml"),
    ] {
        directory.run(&format!("{passing} --out gate --junit gate.xml")).assert_exit_code(0);
        assert!(!directory.read("gate.xml").contains("<error"));
        directory.run(&format!("{failing} --out gate --junit gate.xml")).assert_exit_code(2);
        assert!(directory.read("gate.xml").contains("<error") && directory.read("gate/junit.xml").contains("<error"));
        assert_eq!(directory.json("gate/summary.json")["verdict"], "error");
        assert!(["gate/report.md", "gate/comment.md"].iter().all(|name| directory.read(name).contains("**ERROR.**")));
    }
}

#[test]
fn killed_gate_leaves_an_error_verdict() {
    let directory = TestDirectory::new();
    directory.run("rolls --rolls 20k --out gate --junit gate.xml").assert_exit_code(0);
    let has_error =
        |name: &str| std::fs::read_to_string(directory.path(name)).is_ok_and(|xml| xml.contains("did not finish"));
    let command = directory.command("rolls --rolls 1e11 --threads 1 --out gate --junit gate.xml");
    drop(EndlessProcess::spawn(command, || has_error("gate/junit.xml")));
    assert!(has_error("gate.xml") && has_error("gate/junit.xml"));
}

#[test]
fn export_is_replaceable_after_a_kill_between_the_manifest_and_the_file() {
    let directory = TestDirectory::new();
    let emit =
        |seed: u32| _ = directory.run(&format!("rolls --rolls 20k --seed {seed} --emit log.csv")).assert_exit_code(0);
    emit(1);
    let first_log = directory.read("log.csv");
    emit(2);
    directory.write("log.csv", &first_log);
    emit(3);
    assert_ne!(directory.read("log.csv"), first_log);
}

#[test]
fn concurrent_runs_into_one_directory_never_mix_their_files() {
    let directory = create_directory_with_run();
    let spawn_run = |seed| {
        directory.command(&format!("run s.toml --seed {seed} --out runs/r")).stdout(Stdio::null()).spawn().unwrap()
    };
    for mut child in (1..=6).map(spawn_run).collect::<Vec<_>>() {
        assert!(child.wait().unwrap().success());
    }
    let last_seed = &directory.json("runs/r/summary.json")["seed"];
    directory.run(&format!("run s.toml --seed {last_seed} --out expected")).assert_exit_code(0);
    let mut expected = directory.files("expected");
    expected.retain(|name, _| !name.starts_with("report.") && name != "manifest.json");
    assert!(expected.iter().all(|(name, bytes)| directory.read_bytes(&format!("runs/r/{name}")) == *bytes));
}

#[test]
fn results_are_saved_beside_a_directory_that_becomes_irreplaceable() {
    let directory = create_directory_with_run();
    let mut process = EndlessProcess::spawn_run(&directory, directory.command("run s.toml --fights 200k --out runs/r"));
    directory.write("runs/r/~$metrics.csv", "");
    assert_eq!(process.wait_for_exit_code(), Some(2));
    assert_eq!(directory.json("runs/r/summary.json")["fights"], 50);
    assert_eq!(directory.json("runs/r-2/summary.json")["fights"], 200_000);
}

#[test]
fn lock_and_swap_files_name_the_open_document() {
    let directory = create_directory_with_run();
    for name in ["~$metrics.csv", ".~lock.metrics.csv#", ".metrics.csv.swp", ".#metrics.csv"] {
        directory.write(&format!("runs/r/{name}"), "");
        directory.run("run s.toml --out runs/r").assert_input_error(": metrics.csv is open in another program");
        std::fs::remove_file(directory.path(&format!("runs/r/{name}"))).unwrap();
    }
}

#[test]
fn schema_replaces_only_an_earlier_schema() {
    let directory = create_directory_with_run();
    for _ in 0..2 {
        directory.run("schema --out schema.json").assert_exit_code(0);
        assert_eq!(directory.read("schema.json"), directory.run("schema").stdout);
    }
    directory.run("schema --out s.toml").assert_input_error("not created by affix-sim");
}

#[test]
fn directory_with_unmanaged_files_is_refused_and_unchanged() {
    for (name, reason) in [
        ("notes.txt", "did not write"),
        ("charts/mine.svg", "did not write"),
        ("report.md", "was changed"),
        ("more/x", "did not write"),
    ] {
        let directory = create_directory_with_run();
        directory.write(&format!("runs/r/{name}"), "mine");
        let before = directory.files("");
        directory.run("run s.toml --out runs/r").assert_input_error(reason);
        assert!(directory.files("") == before, "{name}");
    }
    let directory = create_directory_with_run();
    directory.write("theirs/summary.json", "{}");
    let before = directory.files("");
    ["theirs", ".", "..", "s.toml", "s.toml/x", "runs"]
        .iter()
        .for_each(|out| _ = directory.run(&format!("run s.toml --out {out}")).assert_exit_code(2));
    std::fs::set_permissions(directory.path("runs/r"), PermissionsExt::from_mode(0o555)).unwrap();
    directory.run("run s.toml --out runs/r").assert_input_error("read-only");
    std::fs::set_permissions(directory.path("runs/r"), PermissionsExt::from_mode(0o755)).unwrap();
    assert!(directory.files("") == before);
}

#[test]
fn rerun_preserves_os_metadata_files_and_removes_stale_outputs() {
    let directory = create_directory_with_run();
    directory.write("runs/r/.DS_Store", "icons");
    directory.run("run s.toml --no-rows --out runs/r").assert_exit_code(0);
    assert!(directory.read("runs/r/.DS_Store") == "icons" && !directory.path("runs/r/fights.parquet").exists());
}

#[test]
fn symlinked_outputs_never_overwrite_unmanaged_files() {
    let directory = create_directory_with_run();
    directory.write("user/file", "mine");
    symlink("runs/r", directory.path("to_run"))
        .and(symlink("user", directory.path("to_directory")))
        .and(symlink("user/file", directory.path("to_file")))
        .unwrap();
    directory.run("run s.toml --seed 7 --out to_run").assert_exit_code(0);
    assert!(directory.path("to_run").is_symlink() && directory.json("runs/r/summary.json")["seed"] == 7);
    directory.run("run s.toml --out to_directory").assert_input_error("did not write");
    std::fs::remove_file(directory.path("runs/r/report.md"))
        .and(symlink(directory.path("user/file"), directory.path("runs/r/report.md")))
        .unwrap();
    directory.run("run s.toml --out runs/r").assert_input_error("did not write");
    directory.run("rolls --rolls 100 --emit same --junit same").assert_input_error("named twice");
    directory.run("run s.toml --out user/file/x").assert_input_error("is a file, not a directory");
    for flag in ["--emit to_file", "--junit to_file", "--emit user/file", "--junit user/file"] {
        directory.run(&format!("rolls --rolls 100 {flag}")).assert_input_error("not created by affix-sim");
    }
    assert_eq!(directory.read("user/file"), "mine");
}

#[test]
fn exports_replace_their_own_earlier_files() {
    let directory = TestDirectory::new();
    for seed in [1, 2] {
        directory.run(&format!("rolls --rolls 20k --seed {seed} --emit log.csv --junit rolls.xml")).assert_exit_code(0);
        directory
            .run(&format!("rolls --rolls 20k --seed {seed} --out r --emit r/log.csv --junit r/rolls.xml"))
            .assert_exit_code(0);
        assert_eq!(directory.read("log.csv"), directory.read("r/log.csv"));
    }
}

#[test]
fn a_baseline_never_replaces_another_file() {
    let directory = create_directory_with_run();
    let before = directory.read("s.toml");
    directory.run("check s.toml --fights 100 --update --baseline .").assert_input_error("is not a baseline");
    assert_eq!(directory.read("s.toml"), before);
    directory.write("other/s.toml", &before);
    directory.run("check s.toml --fights 100 --update").assert_exit_code(0);
    directory.run("check other/s.toml --fights 100 --update").assert_input_error("is the baseline of");
}

#[test]
fn init_overwrites_nothing() {
    let directory = TestDirectory::new();
    directory.write("scenarios/mech.toml", "mine");
    directory.run("init").assert_exit_code(0).assert_stdout_contains("scenarios/mech.toml");
    assert_eq!(directory.read("scenarios/mech.toml"), "mine");
}

#[test]
fn broken_pipe_is_not_an_error() {
    let directory = create_directory_with_run();
    for arguments in ["replay runs/r --all", "schema", "run s.toml", "completions zsh"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = directory.command(arguments);
        let output = command.stdout(writer).output().unwrap();
        assert_eq!(CommandOutput::from_output(output).assert_exit_code(0).stderr, "");
    }
}
