//! The documented commands run, and the generated tables match the program.

use crate::support::{TestDirectory, get_project_path};
use serde_json::Value;

fn read_page(name: &str) -> String {
    std::fs::read_to_string(get_project_path(name)).unwrap().replace("\r\n", "\n")
}

/// The flags that make `command` quick, unless it has its own number of fights.
fn choose_reduced_size(command: &str) -> &'static str {
    match command.split(' ').next().unwrap() {
        _ if command.contains("--fights") => "",
        "combos" => "--fights 200",
        "calibrate" => "--fights 2000",
        "run" | "compare" | "sweep" | "tune" => "--fights 4000",
        "check" => "--fights 50k",
        "sensitivity" => "--fights 60k",
        _ => "",
    }
}

/// Whether `command` has an argument such as `RUN_DIR`.
fn has_placeholder(command: &str) -> bool {
    let is_placeholder = |word: &str| !word.is_empty() && word.chars().all(|c| c.is_ascii_uppercase() || c == '_');
    command.split(' ').any(|word| is_placeholder(word.trim_matches(['[', ']', '.'])))
}

/// Runs each line of `page` that starts with `affix-sim`, and returns their number.
///
/// A line that ends in `# exits N` must have that exit status. A code block that starts with `# NAME.toml` is that file.
fn run_documented_commands(page: &str) -> usize {
    let (directory, text, mut command_count) = (TestDirectory::with_shipped(), read_page(page), 0);
    for block in text.split("```").skip(1).step_by(2) {
        let contents = block.split_once('\n').map_or("", |(_language, contents)| contents);
        let first_line = contents.lines().next().unwrap_or_default().trim();
        if let Some(name) = first_line.strip_prefix("# ").filter(|name| name.ends_with(".toml") && !name.contains(' '))
        {
            directory.write(name, contents);
        }
        for line in
            contents.replace("\\\n", " ").lines().filter_map(|line| line.trim_start().strip_prefix("affix-sim "))
        {
            let expected_status = line.split_once("# exits ").map_or(0, |(_, status)| status[..1].parse().unwrap());
            let command = line.split(" #").next().unwrap();
            if has_placeholder(command) {
                continue;
            }
            let (command, redirection) = command.split_once(" > ").unwrap_or((command, ""));
            let output = directory.run(&format!("{command} {}", choose_reduced_size(command)));
            assert_eq!(
                (output.status, output.stderr.as_str()),
                (Some(expected_status), ""),
                "{page}: {line}\n{}",
                output.stdout
            );
            if !redirection.is_empty() {
                directory.write(redirection.trim(), &output.stdout);
            }
            command_count += 1;
        }
    }
    command_count
}

#[test]
fn readme_commands_run() {
    assert!(run_documented_commands("README.md") >= 4);
}

#[test]
fn commands_of_every_page_run() {
    let names = std::fs::read_dir(get_project_path("docs")).unwrap().map(|entry| entry.unwrap().file_name());
    let pages: Vec<_> =
        names.map(|name| format!("docs/{}", name.display())).filter(|page| page.ends_with(".md")).collect();
    let command_count: usize = std::thread::scope(|scope| {
        let threads: Vec<_> = pages.iter().map(|page| scope.spawn(|| run_documented_commands(page))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).sum()
    });
    assert!(command_count >= 2 * pages.len(), "only {command_count} commands were found");
}

#[test]
fn each_command_has_an_example_in_its_help() {
    let directory = TestDirectory::new();
    let help = directory.run("--help").stdout;
    let commands = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let names: Vec<_> = commands
        .filter_map(|line| line.strip_prefix("  ")?.split(' ').next())
        .filter(|name| !["", "help"].contains(name))
        .collect();
    assert_eq!(names.len(), 18);
    for name in names {
        directory
            .run(&format!("{name} --help"))
            .assert_exit_code(0)
            .assert_stdout_contains("Example")
            .assert_stdout_contains(&format!("affix-sim {name}"));
        assert!(read_page("README.md").contains(&format!("`{name}`")), "the README lacks {name}");
    }
}

#[test]
fn init_writes_every_shipped_scenario_and_all_their_builds_are_plausible() {
    let (directory, project) = (TestDirectory::with_shipped(), TestDirectory::new());
    project.copy("scenarios", "scenarios");
    assert!(directory.files("scenarios") == project.files("scenarios"));
    let files: Vec<_> = directory
        .files("scenarios")
        .into_keys()
        .filter(|name| !name.contains('/'))
        .map(|name| format!("scenarios/{name}"))
        .collect();
    let sweep =
        directory.run(&format!("sweep {} --vary variant=early,middle,late --fights 1000 --json", files.join(" ")));
    assert_eq!(sweep.stderr, "");
    assert!(
        sweep.json()["tables"]["sweep"]
            .as_array()
            .unwrap()
            .iter()
            .all(|point| point["win_rate.lo"].as_f64() > Some(0.5))
    );
}

/// Compares the text between two markers with `generated`. `PIN=1` rewrites it instead.
fn assert_generated(name: &str, generated: &str) {
    const MARKERS: [&str; 2] = ["<!-- generated -->\n", "<!-- end -->\n"];
    let text = read_page(name);
    let (head, tail) = (text.split_once(MARKERS[0]).unwrap().0, text.split_once(MARKERS[1]).unwrap().1);
    let expected = [head, MARKERS[0], generated, MARKERS[1], tail].concat();
    if std::env::var_os("PIN").is_some() {
        std::fs::write(get_project_path(name), &expected).unwrap();
    }
    snapbox::assert_data_eq!(read_page(name), snapbox::Data::text(expected).raw());
}

#[test]
fn table_of_metrics_matches_the_program() {
    let metrics = TestDirectory::new().run("metrics --json").json();
    let rows = metrics.as_array().unwrap().iter().map(|metric| {
        format!("| `{}` | {} |\n", metric["name"].as_str().unwrap(), metric["meaning"].as_str().unwrap())
    });
    assert_generated("docs/outputs.md", &format!("| Metric | Meaning |\n|---|---|\n{}", rows.collect::<String>()));
}

/// The table of keys that a schema holds, directly or in its entries, with the suffix of its path.
fn find_nested_table(schema: &Value) -> Option<(&'static str, &Value)> {
    let choices = schema["anyOf"].as_array().map_or(vec![schema], |choices| choices.iter().collect());
    choices.into_iter().find_map(|choice| {
        match (&choice["properties"], &choice["additionalProperties"], &choice["items"]) {
            (Value::Object(keys), ..) => (!keys.contains_key("min")).then_some(("", choice)),
            (_, entry @ Value::Object(_), _) => Some((".ID", find_nested_table(entry)?.1)),
            (.., entry @ Value::Object(_)) => Some(("[N]", find_nested_table(entry)?.1)),
            _ => None,
        }
    })
}

fn format_key_rows(prefix: &str, table: &Value) -> String {
    let row = |(name, schema): (&String, &Value)| {
        let (key, default) = (format!("{prefix}{name}"), &schema["default"]);
        let default = if default.is_null() || default.is_object() {
            String::new()
        } else {
            format!("`{}`", default.to_string().trim_end_matches(".0").replace(',', ", "))
        };
        let meaning = schema["description"].as_str().unwrap_or_default().replace('\n', " ");
        let own = if meaning.is_empty() { String::new() } else { format!("| `{key}` | {default} | {meaning} |\n") };
        let is_listed_elsewhere = ["enemy.ID.affix", "targets", "tolerances"].contains(&key.as_str());
        own + &find_nested_table(schema)
            .filter(|_| !is_listed_elsewhere)
            .map(|(suffix, inner)| format_key_rows(&format!("{key}{suffix}."), inner))
            .unwrap_or_default()
    };
    table["properties"].as_object().unwrap().iter().map(row).collect()
}

#[test]
fn table_of_keys_matches_the_schema() {
    let schema = TestDirectory::new().run("schema").json();
    assert_generated(
        "docs/scenario.md",
        &format!("| Key | Default | Meaning |\n|---|---|---|\n{}", format_key_rows("", &schema)),
    );
}
