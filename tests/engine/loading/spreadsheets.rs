//! CSV files in `include`.

use crate::support::{assert_error, find_value, load_files};
use affix_sim::Scenario;
use serde_json::json;

const SCENARIO: &str = r#"
player = { weapons = ["gun", "mortar"], hull = 100, distance = 100 }
boss.bodies = ["dummy"]
enemy.dummy.hp = 100
ability = { jab = { damage = 1, cooldown = 1, hit_chance = 1 }, slam = { damage = 2, cooldown = 1, hit_chance = 1 } }
"#;

const WEAPONS: &str = "
weapon.gun = { damage = 1250.5, rate = 3, accuracy = 0.9 }
weapon.mortar = { damage = { min = 10, max = 20 }, rate = 0.64, projectiles = 4, splash.radius = 150 }
";

fn load_with_include(name: &str, text: &str, extra_toml: &str) -> affix_sim::Result<Scenario> {
    load_files(&[("s.toml", &format!("include = ['{name}']\n{SCENARIO}{extra_toml}")), (name, text)])
}

#[test]
fn every_export_of_a_table_equals_its_toml() {
    let expected = load_with_include("weapons.toml", WEAPONS, "").unwrap().to_toml();
    let clean = "weapon,damage,damage.min,damage.max,rate,accuracy,projectiles,splash.radius\n\
                 gun,1250.5,,,3,0.9,,\n\
                 mortar,,10,20,0.64,,4,150\n";
    let european = clean.replace(',', ";").replace("1250.5", "1.250,5").replace("0.", "0,");
    let formatted = ",Weapon,Damage,Damage.Min,Damage.Max,Rate,Accuracy,Projectiles,Splash.Radius,# notes,\n\
                     , gun ,\"1,250.50\",,,3.00,90%,,,\"too strong,\nsay testers\",\n\
                     ,mortar,,1E+01,20,.64,,4,150\n\
                     ,Figures for level 3\n";
    for text in [
        clean.to_owned(),
        clean.replace(',', "\t"),
        clean.replace(',', ";").replace('\n', "\r"),
        format!("Weapon, second draft\n,,,\n\n{}", clean.replace('\n', "\n,,,,\n\n")),
        format!("\u{feff}sep=;\r\nWeapon;;;\r\n;;;\r\n{}", european.replace('\n', "\r\n")),
        formatted.to_owned(),
        "rate,weapon,damage,accuracy,projectiles,splash.radius\n3,gun,1250.5,0.9\n0.64,mortar,\"{min=10,max=20}\",,4,150"
            .to_owned(),
    ] {
        let actual = load_with_include("Weapons.CSV", &text, "").unwrap_or_else(|error| panic!("{text}\n{error}"));
        assert!(actual.to_toml() == expected, "{text}");
    }
}

#[test]
fn the_schema_decides_between_text_lists_and_numbers() {
    let enemies = "enemy;hp;abilities;display_name\ndummy;;jab, slam;1984\n007;2,5;jab;true\n";
    let scenario = load_with_include("enemies.csv", enemies, WEAPONS).unwrap();
    for (key, expected) in [
        ("enemy.dummy.abilities", json!(["jab", "slam"])),
        ("enemy.dummy.display_name", json!("1984")),
        ("enemy.007.abilities", json!(["jab"])),
        ("enemy.007.hp", json!(2.5)),
    ] {
        assert_eq!(find_value(&scenario, key), Some(expected), "{key}");
    }
    let rarities = load_with_include("r.csv", "rarity;affix_count\nrare;0,25 | 0,75\n", WEAPONS).unwrap();
    assert_eq!(find_value(&rarities, "rarity.rare.affix_count"), Some(json!([0.25, 0.75])));
}

#[test]
fn a_table_of_variants_holds_full_keys() {
    let variants = "variant,player.shield,rules.hardened_prelock_lasts\nlate,50,TRUE\n";
    let late = load_with_include("variants.csv", variants, WEAPONS).unwrap().variant("late").unwrap();
    assert_eq!(find_value(&late, "player.shield"), Some(json!(50.0)));
    assert_eq!(find_value(&late, "rules.hardened_prelock_lasts"), Some(json!(true)));
}

#[test]
fn errors_name_the_row_and_the_column() {
    for (text, expected) in [
        (
            "Title\r\n\r\nweapon,damage,rate\r\n\r\nlaser,lots,1\r\n",
            ["w.csv:5: weapon.laser.damage", "row 5, column B"],
        ),
        ("weapon,#,damage,rate\na,\"x\ny\",1,1\nlaser,,1,0\n", ["w.csv:4: weapon.laser.rate", "row 3, column D"]),
        ("weapon,damage,rate\nlaser,1,\n", ["weapon.laser.rate", "row 2, column A: is missing"]),
        ("weapon,damge,rate\nlaser,1,1\n", ["row 1, column B", "did you mean `damage`?"]),
        ("weapon,rate,Rate\nlaser,1,1\n", ["row 1, column C", "also has the header"]),
        ("weapon,damage,rate\nlaser,1,1\nlaser,2,2\n", ["row 3, column A", "row 2 has the same id"]),
        ("weapon,damage,rate\n,1,1\n", ["row 2, column A", "no id"]),
        ("weapon,damage,rate\nlaser,41,6,3\n", ["row 2, column D", "no header"]),
        ("weapon;damage;rate\nlaser;1.250;3\n", ["row 2, column B", "could mean 1.25 or 1250"]),
        ("weapon,damage,damage.min\nlaser,1,2\n", ["row 2, column C", "set twice"]),
        ("weapon,damage,rate,#\nlaser,1,1,\"note\nbeam,2,2,\n", ["row 2, column D", "close the quote"]),
        ("name,hp\nboss,1\n", ["w.csv", "no header row"]),
    ] {
        assert_error(load_with_include("w.csv", text, WEAPONS), &expected);
    }
    assert_error(load_with_include("w.xlsx", "", WEAPONS), &["w.xlsx", "save the sheet as CSV"]);
}
