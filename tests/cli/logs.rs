//! The log reader, through `rolls --observed`: every record is read as meant, or rejected with its line.

use crate::rolls::format_rare_rows;
use crate::support::{TestDirectory, TestRng, scale_case_count};
use polars::prelude::*;
use rayon::prelude::*;
use serde_json::Value;

const FORMATS: [&str; 5] = ["csv", "jsonl", "parquet", "csv.gz", "jsonl.gz"];

/// A directory with the same 7,200 rolls as `log.FORMAT`, for each format.
fn emit_logs() -> TestDirectory {
    let directory = TestDirectory::new();
    for format in FORMATS {
        directory.run(&format!("rolls --rolls 200 --emit log.{format}")).assert_exit_code(0);
    }
    directory
}

#[track_caller]
fn read_summary(directory: &TestDirectory, arguments: &str) -> Value {
    directory.run(&format!("rolls --json --observed {arguments}")).assert_exit_code(0).json()
}

fn write_parquet(directory: &TestDirectory, mut frame: DataFrame) {
    ParquetWriter::new(std::fs::File::create(directory.path("log.parquet")).unwrap()).finish(&mut frame).unwrap();
}

#[test]
fn a_log_gives_one_summary_however_it_was_saved() {
    let directory = emit_logs();
    let (csv, json_lines) = (directory.read("log.csv"), directory.read("log.jsonl"));
    let as_lists =
        json_lines.replace(r#""affixes":"""#, r#""affixes":{}"#).replace(r#""affixes":""#, r#""affixes":[""#);
    let as_lists = as_lists.replace('+', r#"",""#).replace(r#"","count""#, r#""],"count""#);
    let utf16 = format!("\u{feff}{}", csv.replace(',', "\t"));
    let variants = [
        (
            "excel.csv",
            format!("\u{feff}Playtest; Monday;;\r\n\r\n{};;;\r\n", csv.replace(',', ";").replace('\n', "\r\n")).into(),
        ),
        ("uppercase.csv", csv.to_uppercase().replace(',', " , ").replace('+', " + ").into()),
        ("timestamps.csv", csv.lines().map(|line| format!("12:00,{line}")).collect::<Vec<_>>().join("\n").into()),
        ("notes.csv", csv.replace('\n', ",\"a note, with commas,\nand, a second line\"\n").into()),
        ("mac.csv", csv.replace('\n', "\r").into()),
        ("unicode.txt", utf16.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()),
        ("lists.jsonl", as_lists.into()),
        (
            "omitted.jsonl",
            json_lines.replace(r#""affixes":"","#, "").replace(r#""archetype":"""#, r#""archetype":null"#).into(),
        ),
        ("array.json", format!("\n[\n{}\n]", json_lines.trim_end().replace('\n', ",\n")).into()),
    ];
    let expected = read_summary(&directory, "log.csv");
    assert_eq!(expected["rolls"], 36 * 200);
    for format in FORMATS {
        assert!(read_summary(&directory, &format!("log.{format}")) == expected, "{format}");
    }
    for (name, contents) in variants {
        directory.write(name, contents);
        assert!(read_summary(&directory, name) == expected, "{name}");
    }
}

#[test]
fn lists_and_missing_values_are_read_in_each_languages_syntax() {
    let directory = TestDirectory::new();
    let pairs = [
        "phasing|reflective_burst",
        "phasing; reflective_burst;",
        "Phasing, Reflective Burst",
        "ReflectiveBurst+PHASING",
        "phasing reflective_burst",
        "['phasing' 'reflective_burst']",
        "('phasing', 'reflective-burst')",
        "{phasing,reflective_burst}",
        r#"c(""phasing"", ""reflective_burst"")"#,
        "[Phasing, ReflectiveBurst, None]",
    ];
    let empty_lists = ["", "none", "(none)", "NA", "N/A", "null", "nan", "-", "[]", "{}", "set()", "character(0)"];
    let rows = pairs.map(|field| ("epic", field)).into_iter().chain(empty_lists.map(|field| ("rare", field)));
    let rows: String = rows.map(|(rarity, field)| format!("{rarity},orb,\"{field}\"\n")).collect();
    directory.write("log.csv", format!("rarity,archetype,affixes\n{rows}"));
    let summary = directory.run("rolls --observed log.csv --json").json();
    let observed = summary["tables"]["rolls"].as_array().unwrap().iter().filter(|row| row["count"] != 0);
    let observed: Vec<_> =
        observed.map(|row| (row["affixes"].as_str().unwrap(), row["count"].as_u64().unwrap())).collect();
    assert_eq!(observed, [("", 12), ("phasing+reflective_burst", 10)]);
}

#[test]
fn concatenated_logs_equal_their_parts() {
    let directory = TestDirectory::new();
    let first = format!("\u{feff}rarity,archetype,affixes,count\n{}", format_rare_rows("charger"));
    let reordered_rows = format_rare_rows("brute").replace("rare,brute,", "brute,caves,rare,");
    let second = format!("\u{feff}\"Archetype\",zone,Rarity,affixes,count\n{reordered_rows}");
    directory.write("joined.csv", format!("{first}{second}"));
    directory.write("first.csv", first);
    directory.write("second.csv", second);
    let expected = read_summary(&directory, "first.csv second.csv --rarity rare");
    assert_eq!(expected["rolls"], 2000);
    assert!(read_summary(&directory, "joined.csv --rarity rare") == expected);

    directory.run("rolls --observed first.csv ./first.csv").assert_input_error("twice");
    directory.write("third.jsonl", r#"{"rarity": "rare", "archetype": "orb", "affixes": ["armored"]}"#);
    directory
        .run("rolls --observed first.csv third.jsonl")
        .assert_exit_code(1)
        .assert_stdout_contains("third.jsonl, line 1");
}

#[test]
fn a_count_under_another_header_is_never_ignored() {
    let directory = emit_logs();
    for format in ["csv", "jsonl"] {
        for header in ["n", "spawned"] {
            directory
                .write(&format!("renamed.{format}"), directory.read(&format!("log.{format}")).replace("count", header));
            directory.run(&format!("rolls --observed renamed.{format}")).assert_input_error(&format!("`{header}`"));
            assert_eq!(read_summary(&directory, &format!("renamed.{format} --column count={header}"))["rolls"], 7200);
        }
    }
    directory.write("small.csv", format!("rarity,archetype,affixes,spawned\n{}", format_rare_rows("charger")));
    directory.run("rolls --observed small.csv --quiet").assert_exit_code(3).assert_stdout_contains("`spawned`");
    directory.run("rolls --observed small.csv --column count=spawns").assert_input_error("no `spawns` column");
    directory.run("rolls --observed small.csv --column cont=spawned").assert_input_error("did you mean `count`?");
    directory.edit("small.csv", "spawned", "n");
    directory
        .run("rolls --observed small.csv --column count=")
        .assert_exit_code(3)
        .assert_stdout_contains("in 9 rolls");
}

#[test]
fn a_parquet_log_may_hold_lists() {
    let directory = TestDirectory::new();
    let affixes = [Series::new("".into(), ["volatile"]), Series::new("".into(), ["phasing", "phasing"])];
    write_parquet(
        &directory,
        df!("Rarity" => ["rare", "epic"], "archetype" => [None, Some("orb")], "affixes" => affixes).unwrap(),
    );
    directory
        .run("rolls --observed log.parquet")
        .assert_exit_code(1)
        .assert_stdout_contains("row 2: phasing is there twice");
}

#[test]
fn a_parquet_log_may_count_in_any_numeric_type() {
    let directory = TestDirectory::new();
    for data_type in [DataType::Int8, DataType::Int16, DataType::UInt64, DataType::Float64, DataType::Decimal(10, 3)] {
        let mut frame = df!("rarity" => ["rare"], "archetype" => ["orb"], "affixes" => ["volatile"]).unwrap();
        frame.with_column(Column::new("count".into(), [2]).cast(&data_type).unwrap()).unwrap();
        write_parquet(&directory, frame);
        directory.run("rolls --observed log.parquet").assert_exit_code(3).assert_stdout_contains("in 2 rolls");
    }
    directory.run("rolls log.parquet").assert_input_error("put --observed before it");
}

#[test]
fn an_invalid_csv_row_is_rejected_with_its_line() {
    let directory = TestDirectory::new();
    for (rows, message) in [
        ("epic,orb,volatle,1", "unknown affix `volatle`; did you mean `volatile`?"),
        ("epik,orb,volatile,1", "unknown rarity `epik`; did you mean `epic`?"),
        ("epic,orb,volatile,phasing,1,x", "the header has 5 fields and this row 6"),
        ("epic,orb,volatile", "the header has 5 fields and this row 3"),
        ("epic,orb,volatile,1.000", "count `1.000`"),
        ("epic,orb,volatile,", "count ``"),
        ("epic,orb,\"volatile\nrare,,", "a quote is opened and never closed"),
        ("rare,orb,,1,\"big\nrare,orb,,1,ok\nrare,orb,,1,\"big", "a quote that opens here closes on line 5"),
    ] {
        for terminator in ["\n", "\r\n", "\r"] {
            directory.write(
                "log.csv",
                format!("rarity,archetype,affixes,count,note\nrare,,,1,\n{rows}\n").replace('\n', terminator),
            );
            directory.run("rolls --observed log.csv").assert_input_error(&format!("log.csv:3: {message}"));
        }
    }
}

#[test]
fn an_invalid_file_is_rejected_with_its_cause() {
    let directory = TestDirectory::new();
    for (name, contents, message) in [
        ("a.csv", "rarity,archtype,affixes\n", "no `archetype` column; if it is `archtype`"),
        ("b.csv", "rare,orb,\nrarity,archetype,affixes\n", "b.csv:1: this row is above the header"),
        ("c.csv", "rarity,archetype,affixes,Rarity\n", "two `rarity` columns"),
        ("d.xlsx", "PK", "the readable formats are"),
        ("e.log", r#"{"tier": 1}"#, "the readable formats are"),
        ("f.jsonl", "{\"rarity\": \"rare\"}\n{\"rarity\": ", "f.jsonl:2: invalid JSON"),
        ("g.jsonl", r#"{"rarity": "rare", "rarity": "epic"}"#, "g.jsonl:1: there are two `rarity` columns"),
        ("h.jsonl", r#"{"rarity": "rare", "archetype": "orb", "mods": []}"#, "no `affixes` column"),
        ("i.jsonl", r#"{"rarity": "rare", "affixes": {"phasing": false}}"#, "expected a string, a number or a list"),
        ("j.json", "[\n{\"rarity\": \"rare\"},\n{\"rarity\": \"epik\"}]", "j.json:3: row 2: unknown rarity"),
        ("k.csv.gz", "rarity,archetype,affixes\n", "gzip"),
    ] {
        directory.write(name, contents);
        directory.run(&format!("rolls --observed {name}")).assert_input_error(message);
    }
    directory.run("rolls --observed absent.csv").assert_input_error("absent.csv");
}

/// With one roll in each row, a corrupted text log must be rejected, or count every row that is intact.
#[test]
fn corruption_never_loses_an_intact_row() {
    let directory = TestDirectory::new();
    let csv = format!("rarity,archetype,affixes,note\n{}", "epic,orb,phasing,\"a, b\"\nrare,wisp,,ok\n".repeat(20));
    let json_lines = "{\"rarity\":\"epic\",\"archetype\":\"orb\",\"affixes\":[\"phasing\"]}\n".repeat(40);
    (0..scale_case_count(60)).into_par_iter().for_each(|seed| {
        let (name, original) = [("log.csv", &csv), ("log.jsonl", &json_lines)][seed as usize % 2];
        let corrupted = TestRng::new(seed).corrupt_bytes(original.as_bytes());
        let is_intact = |line: &&str| !line.starts_with("rarity") && original.lines().any(|known| known == *line);
        let intact_count = String::from_utf8_lossy(&corrupted).lines().filter(is_intact).count() as u64;
        directory.write(&format!("{seed}/{name}"), corrupted);
        let output = directory.run(&format!("rolls --observed {seed}/{name} --out {seed}/out --json"));
        if output.status == Some(2) {
            output.assert_input_error(name);
        } else {
            assert!(output.json()["rolls"].as_u64().unwrap() >= intact_count, "seed {seed}");
        }
    });
}

#[test]
fn a_truncated_binary_log_is_rejected() {
    let directory = emit_logs();
    for name in ["log.parquet", "log.csv.gz", "log.jsonl.gz"] {
        let bytes = std::fs::read(directory.path(name)).unwrap();
        for length in [0, bytes.len() / 2, bytes.len() - 1] {
            directory.write(&format!("cut/{name}"), &bytes[..length]);
            directory.run(&format!("rolls --observed cut/{name}")).assert_input_error(name);
        }
    }
}

/// Parquet has no checksum here, so a corrupted page may decode to other rolls. It must never crash the reader.
#[test]
fn a_corrupted_parquet_log_gives_an_error_or_a_summary_that_matches_its_exit_code() {
    let directory = emit_logs();
    let original = std::fs::read(directory.path("log.parquet")).unwrap();
    (0..scale_case_count(20)).into_par_iter().for_each(|seed| {
        // The footer keeps its position, so that the reader gets as far as the corrupted bytes.
        let (mut corrupted, footer_start) = (TestRng::new(seed).corrupt_bytes(&original), original.len() - 8);
        corrupted.resize(footer_start, 0);
        corrupted.extend(&original[footer_start..]);
        directory.write(&format!("{seed}/log.parquet"), corrupted);
        let output = directory.run(&format!("rolls --observed {seed}/log.parquet --out {seed}/out --json"));
        match output.stdout.is_empty() {
            true => output.assert_input_error("log.parquet"),
            false => output.assert_exit_code(match output.json()["verdict"].as_str() {
                Some("pass") => 0,
                Some("fail") => 1,
                _ => 3,
            }),
        };
    });
}
