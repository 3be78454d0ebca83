//! Tables as spreadsheets save them.

use layerprint_popularity::table::{Counts, Table};

use super::fixture::{Folder, STORED, table};

const CLEAN: &str = "name,os,layers,download_bytes,actual_bytes,software,pulls,stars
nginx,debian:10,5,53000000,133000000,bash;nginx,1200,3
team/app,,2,1000,,,7,0
";

fn error(text: &str) -> String {
    Table::parse(text, Counts::Required).unwrap_err().to_string()
}

#[test]
fn a_saved_table_reads_as_the_clean_one() {
    let clean = Table::parse(CLEAN, Counts::Required).unwrap();
    assert_eq!(clean.rows[0].features.software, ["bash", "nginx"]);
    assert_eq!(clean.rows[1].features.actual_bytes, None);
    let semicolons = CLEAN.replace("bash;nginx", "\"bash;nginx\"").replace(',', ";");
    for variant in [
        format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', " , ").replace('\n', ",,\n\n,,,\n"),
        CLEAN.replace("name,os", "Name,OS").replace("download_bytes", "Download Bytes"),
        CLEAN.replace("53000000", "\"53,000,000\"").replace("133000000", "1.33E+08"),
        CLEAN
            .replace("debian", "Debian")
            .replace("bash;nginx", "NGINX; Bash;")
            .replace(",5,", ",5.0,"),
        format!("{CLEAN}Total,,7,53001000,133000000,,1207,3"),
        format!("Our images, by name\n\n{CLEAN}"),
        format!("sep=;\n{}", semicolons.replace("1200", "1.200")),
        CLEAN
            .lines()
            .map(|line| line.rsplit(',').collect::<Vec<_>>().join(",") + ",note\n")
            .collect(),
    ] {
        assert_eq!(Table::parse(&variant, Counts::Required).unwrap(), clean, "{variant}");
    }
}

#[test]
fn a_fault_is_named_with_its_row() {
    for (text, message) in [
        (CLEAN.replace("layers", "levels"), "row 1: the header has no column \"layers\""),
        (CLEAN.replace("stars", "stars,Stars"), "row 1: the header has the column \"stars\" twice"),
        (CLEAN.replace(",7,", ",many,"), "row 3, column pulls: \"many\" is not a number"),
        (CLEAN.replace(",7,", ",-7,").replace('\n', "\r\n\r\n"), "row 5, column pulls"),
        (CLEAN.replace(",5,", ",5.5,"), "row 2, column layers: \"5.5\" is not a whole number"),
        (CLEAN.replace("1200", "1.200"), "row 2, column pulls: \"1.200\" could be thousands"),
        (CLEAN.replace("1200", "1,200"), "row 2 has 9 cells, but the header has 8"),
        (CLEAN.replace(",7,0", ""), "row 3 has 6 cells"),
        (String::new(), "no row is a header"),
    ] {
        assert!(error(&text).starts_with(message), "{}", error(&text));
    }
}

#[test]
fn training_refuses_too_few_rows_and_keeps_the_old_estimator() {
    let folder = Folder::new();
    folder.write("t.csv", CLEAN);
    folder.write("latin1.csv", b"caf\xe9");
    folder.write("e.json", "old");
    folder.run(&["train", "t.csv", "--out", "e.json"]).fails_with("only 2 rows have pulls");
    folder.run(&["train", "latin1.csv", "--out", "e.json"]).fails_with("save it as \"CSV UTF-8\"");
    assert_eq!(folder.read("e.json"), "old");
}

#[test]
fn estimating_a_table_fills_in_the_counts_and_changes_nothing_else() {
    let folder = Folder::new();
    let known = Table::parse(&table(), Counts::Required).unwrap();
    let without_counts = |line: &str| line.rsplitn(3, ',').last().unwrap().to_owned() + "\n";
    folder.write("t.csv", table().lines().map(without_counts).collect::<String>());

    let csv =
        folder.run(&["estimate", "--table", "t.csv", "--estimator", STORED, "-o", "csv"]).success();

    let filled = Table::parse(&csv, Counts::Required).unwrap();
    assert_eq!(filled.rows.len(), known.rows.len());
    for (filled, known) in filled.rows.iter().zip(&known.rows) {
        assert_eq!((&filled.name, &filled.features), (&known.name, &known.features));
        assert!((0.5..2.0).contains(&(filled.pulls.unwrap() / known.pulls.unwrap())));
    }
}
