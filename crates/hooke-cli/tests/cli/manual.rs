//! The manual against the product.

use std::path::{Path, PathBuf};

use crate::Folder;

fn pages() -> impl Iterator<Item = (PathBuf, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let docs = std::fs::read_dir(root.join("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let pages = docs
        .filter(|path| path.extension().is_some_and(|extension| extension == "md"))
        .chain([root.join("README.md")]);
    pages.map(|path| {
        (
            path.clone(),
            std::fs::read_to_string(path).unwrap().replace("\r\n", "\n"),
        )
    })
}

/// With `UPDATE_DOCS=1` it rewrites them.
#[test]
fn the_tables_of_keys_are_those_that_the_code_declares() {
    let mut count = 0;
    for (path, text) in pages() {
        let mut parts = text.split("<!-- keys: ");
        let mut fresh = parts.next().unwrap().to_owned();
        for part in parts {
            let (subject, rest) = part.split_once(" -->\n").unwrap();
            let table = hooke::schema::key_table(subject).unwrap();
            fresh += &format!(
                "<!-- keys: {subject} -->\n{table}{}",
                &rest[rest.find("<!-- end -->").unwrap()..]
            );
            count += 1;
        }
        if std::env::var_os("UPDATE_DOCS").is_some() {
            std::fs::write(&path, &fresh).unwrap();
        } else {
            assert!(
                fresh == text,
                "{} is out of date; run this test with UPDATE_DOCS=1",
                path.display()
            );
        }
    }
    let kinds: std::collections::HashSet<String> = Folder::new()
        .json("scenes", 0)
        .as_array()
        .unwrap()
        .iter()
        .map(|scene| scene["kind"].to_string())
        .collect();
    assert_eq!(count, kinds.len() + 1, "every kind needs its table");
}

#[test]
fn the_example_of_a_model_is_the_one_that_is_compiled() {
    let (path, text) = pages()
        .find(|(path, _)| path.ends_with("architecture.md"))
        .unwrap();
    let source = path.with_file_name("../crates/hooke-models/src/kinds/example/mod.rs");
    assert!(
        text.contains(
            &std::fs::read_to_string(source)
                .unwrap()
                .replace("\r\n", "\n")
        )
    );
}

#[test]
fn every_scene_in_it_runs() {
    let folder = Folder::new();
    let mut count = 0;
    // The recipes are run as they stand.
    for (_, text) in pages().filter(|(path, _)| !path.ends_with("recipes.md")) {
        // A page names a file of data just before it shows it.
        for (before, rest) in text.split("```csv\n").zip(text.split("```csv\n").skip(1)) {
            let name = before.rsplit('`').nth(1).unwrap();
            folder.write(name, rest.split("```").next().unwrap());
        }
        for block in text
            .split("```toml\n")
            .skip(1)
            .map(|rest| rest.split("```").next().unwrap())
        {
            if block.contains("[model]") {
                folder.write("s.toml", block);
                folder.run("run s.toml --set run.duration=0.2", 0);
                count += 1;
            }
        }
    }
    assert!(count >= 4);
}

/// With `UPDATE_DOCS=1` it draws their figures again.
#[cfg(target_os = "linux")]
#[test]
fn every_recipe_gives_its_numbers_and_its_figure_without_a_warning() {
    let (path, text) = pages()
        .find(|(path, _)| path.ends_with("recipes.md"))
        .unwrap();
    let (folder, parts) = (Folder::new(), text.split("```").collect::<Vec<_>>());
    let mut count = 0;
    for [before, block, after] in parts.array_windows().step_by(2) {
        let (language, content) = block.split_once('\n').unwrap();
        if language != "sh" {
            folder.write(before.rsplit('`').nth(1).unwrap(), content);
            continue;
        }
        let output = folder
            .shell(&content.replacen("hooke", "\"$0\"", 1))
            .output()
            .unwrap();
        assert!(
            output.status.success() && !String::from_utf8_lossy(&output.stderr).contains("warning"),
            "{content}: {output:?}"
        );
        assert_numbers(after, &String::from_utf8_lossy(&output.stdout));
        let name = after
            .split_once("](images/")
            .unwrap()
            .1
            .split(')')
            .next()
            .unwrap();
        let (drawn, kept) = (folder.path(name), path.with_file_name("images").join(name));
        if std::env::var_os("UPDATE_DOCS").is_some() {
            std::fs::copy(&drawn, &kept).unwrap();
        }
        // A PNG's size lies in its first bytes.
        let [drawn, kept] = [drawn, kept].map(|path| std::fs::read(path).unwrap());
        assert_eq!(drawn[..24], kept[..24], "{name}");
        count += 1;
    }
    assert_eq!(count, text.matches("\n### ").count());
}

/// Each row of a table ends with a book's number, which may be an approximation, and then one that
/// was printed, rounded.
#[cfg(target_os = "linux")]
fn assert_numbers(table: &str, printed: &str) {
    let words = printed.split([' ', ',', '\n']);
    let printed: Vec<f64> = words.filter_map(|word| word.parse().ok()).collect();
    for row in table.lines().filter(|line| line.starts_with('|')).skip(2) {
        let cells: Vec<&str> = row.rsplit('|').skip(1).map(str::trim).collect();
        let [own, book] = [cells[0], cells[1]].map(|cell| cell.parse::<f64>().unwrap());
        let digits = cells[0].split_once('.').unwrap().1.len();
        assert!(
            printed.iter().any(|x| format!("{x:.digits$}") == cells[0]),
            "{row}: {printed:?}"
        );
        assert!((own / book - 1.0).abs() < 0.02, "{row}");
    }
}

/// The names that the lab's released reference shows, with their types.
#[cfg(feature = "lab")]
#[test]
fn the_lab_opens_from_a_program() {
    use hooke_lab::Error;

    let open: fn(Vec<hooke::Draft>) -> Result<(), Error> = hooke_lab::open;
    let refusal = open(vec![hooke::Draft::parse("model.kind = 'strung'").unwrap()]).unwrap_err();
    let Error::Scene(mistake) = &refusal else {
        panic!("{refusal}")
    };
    let errors = [
        Error::from(mistake.clone()),
        Error::NoDisplay(String::new()),
        Error::NoGraphics(String::new()),
    ];
    let boxed = errors.map(Box::<dyn std::error::Error + Send + Sync>::from);
    assert!(boxed[0].to_string().contains("`string`") && boxed[1].to_string().contains("display"));
}
