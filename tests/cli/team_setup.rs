//! `init --ci github`: the files that it adds to a team's repository, and the steps of its workflow.

use crate::support::TestDirectory;

const WORKFLOW_PATH: &str = ".github/workflows/balance.yml";

#[test]
fn init_pins_the_release_and_names_the_scenario_directory() {
    let (directory, sha256) = (TestDirectory::new(), "ab".repeat(32));
    let flags = format!("--ci github --archive-url file:///releases/a.tar.xz --archive-sha256 {sha256}");
    directory.run(&format!("init 'game data/#1' {flags}")).assert_exit_code(0);
    let workflow = directory.read(WORKFLOW_PATH);
    for expected in [
        &format!("AFFIX_SIM_VERSION: \"{}\"", affix_sim::VERSION),
        "AFFIX_SIM_ARCHIVE_URL: \"file:///releases/a.tar.xz\"",
        &format!("AFFIX_SIM_ARCHIVE_SHA256: \"{sha256}\""),
        "SCENARIO_DIRECTORY: \"game data/#1\"",
    ] {
        assert!(workflow.contains(expected), "the workflow lacks `{expected}`");
    }
}

#[test]
fn init_keeps_existing_files_and_extends_the_gitignore_once() {
    let directory = TestDirectory::new();
    directory.write(".gitignore", "/build");
    directory.run("init --ci github").assert_exit_code(0).assert_stdout_contains("set AFFIX_SIM_ARCHIVE_URL");
    let gitignore = directory.read(".gitignore");
    assert!(gitignore.starts_with("/build\n") && gitignore.contains("\n/reports/*\n!/reports/baselines/\n"));

    directory.write(WORKFLOW_PATH, "edited");
    directory.run("init --ci github").assert_exit_code(0);
    assert_eq!([directory.read(".gitignore"), directory.read(WORKFLOW_PATH)], [&gitignore, "edited"]);
}

#[test]
fn init_refuses_a_workflow_that_could_not_run_and_writes_nothing() {
    let directory = TestDirectory::new();
    for (arguments, reason) in [
        ("../outside --ci github", "outside the working directory"),
        ("'${{ x }}' --ci github", "would evaluate as an expression"),
        ("--ci github --archive-url file:///a", "--archive-sha256"),
        ("--ci github --archive-url file:///a --archive-sha256 abc", "64 hexadecimal digits"),
    ] {
        directory.run(&format!("init {arguments}")).assert_input_error(reason);
    }
    assert!(directory.files(".").is_empty());
}

/// Runs the workflow's own scripts, which need the tools of a Linux runner, against a local git remote.
#[cfg(target_os = "linux")]
mod workflow {
    use super::*;
    use crate::support::{BOSS, CommandOutput, STOCHASTIC_LAYER};
    use std::process::Command;

    /// Runs `script` in the subdirectory `working_directory`, as a step of a job.
    fn run_script(root: &TestDirectory, working_directory: &str, script: &str) -> CommandOutput {
        let installed_path =
            std::fs::read_to_string(root.path("github-path")).map_or_default(|path| path.replace('\n', ":"));
        let mut command = Command::new("bash");
        command.args(["-eo", "pipefail", "-c", script]).current_dir(root.path(working_directory));
        command.env_clear().env("PATH", installed_path + &std::env::var("PATH").unwrap());
        for (name, path) in
            [("HOME", "."), ("RUNNER_TEMP", "."), ("GITHUB_PATH", "github-path"), ("GITHUB_STEP_SUMMARY", "summary.md")]
        {
            command.env(name, root.path(path));
        }
        command.env("GITHUB_RUN_NUMBER", "7").env("GITHUB_SHA", "0").env("BINARY", env!("CARGO_BIN_EXE_affix-sim"));
        CommandOutput::of(command)
    }

    /// Runs the step `name` of the workflow in the clone `checkout`, with the workflow's `env` and then `overrides`.
    fn run_step(root: &TestDirectory, checkout: &str, name: &str, overrides: &str) -> CommandOutput {
        let workflow = root.read(&format!("{checkout}/{WORKFLOW_PATH}"));
        let variables = workflow.lines().skip_while(|line| *line != "env:").take_while(|line| !line.is_empty());
        let exports = variables.filter(|line| !line.contains('#')).filter_map(|line| line.trim().split_once(": "));
        let exports: String = exports.map(|(name, value)| format!("export {name}={value}\n")).collect();

        let step = workflow.split_once(&format!("- name: {name}\n")).unwrap().1.split("\n\n").next().unwrap();
        let script = step.split_once("run: ").unwrap().1.trim_start_matches('|');
        run_script(root, checkout, &format!("{exports}{overrides}\n{script}"))
    }

    /// A remote whose `main` has a scenario, its baseline and the workflow, pushed from the clone `team`.
    fn create_repository() -> TestDirectory {
        let root = TestDirectory::with(&[BOSS, STOCHASTIC_LAYER]);
        // The archive holds a wrapper, since the test binary is too large to pack quickly.
        let script = r#"
            git config --global user.name test && git config --global user.email test@example.invalid
            mkdir release && printf '#!/bin/sh\nexec "$BINARY" "$@"\n' > release/affix-sim && chmod +x release/affix-sim
            tar --create --gzip --file release.tar.gz release
            git init --bare --initial-branch main remote && git clone remote team && cd team
            "$BINARY" init --ci github --archive-url "file://$HOME/release.tar.gz" \
                --archive-sha256 "$(sha256sum ../release.tar.gz | cut -c 1-64)"
            rm -r scenarios/* && cp ../s.toml scenarios && "$BINARY" check scenarios --update --fights 20k
            git add --all && git commit --message 'Set up the gate' && git push origin HEAD:main
        "#;
        run_script(&root, ".", script).assert_exit_code(0);
        root
    }

    #[test]
    fn the_install_step_refuses_an_unpinned_altered_or_other_release() {
        let root = create_repository();
        for (overrides, reason) in [
            ("AFFIX_SIM_ARCHIVE_URL=", "Set AFFIX_SIM_ARCHIVE_URL"),
            (&format!("AFFIX_SIM_ARCHIVE_SHA256={}", "0".repeat(64)), "archive: FAILED"),
            ("AFFIX_SIM_VERSION=0.0.0", "AFFIX_SIM_VERSION is 0.0.0"),
        ] {
            run_step(&root, "team", "Install affix-sim", overrides).assert_exit_code(1).assert_stdout_contains(reason);
        }
        assert!(!root.path("github-path").exists());
    }

    #[test]
    fn a_committed_nerf_is_named_in_the_comment_and_the_history_outlives_each_checkout() {
        let root = create_repository();
        let run_job = |checkout: &str, expected_exit_code| {
            run_script(&root, ".", &format!("git clone remote {checkout}")).assert_exit_code(0);
            run_step(&root, checkout, "Install affix-sim", "").assert_exit_code(0);
            run_step(&root, checkout, "Fetch the history", "").assert_exit_code(0);
            run_step(&root, checkout, "Check the balance", "").assert_exit_code(expected_exit_code);
            run_step(&root, checkout, "Add the verdict to the job summary", "").assert_exit_code(0);
            run_step(&root, checkout, "Commit the history to its branch", "").assert_exit_code(0);
        };
        run_job("first", 0);
        root.edit("team/scenarios/s.toml", "damage = 10", "damage = 9");
        run_script(&root, "team", "git commit --all --message 'Nerf the gun' && git push origin HEAD:main")
            .assert_exit_code(0);
        run_job("second", 1);
        assert!(root.read("summary.md").contains("Caused by weapon.gun.damage: 10 -> 9"));

        let history = run_script(&root, "remote", "git show balance-history:history.jsonl").stdout;
        let commits = run_script(&root, "remote", "git rev-list --reverse main").stdout;
        let recorded =
            history.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap()["commit"].clone());
        assert!(recorded.eq(commits.lines()), "{history}");
    }
}
