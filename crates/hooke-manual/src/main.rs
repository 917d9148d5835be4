//! Writes the manual as web pages into a folder. It is run from the project's root.

use std::collections::BTreeSet;
use std::error::Error;
use std::fs;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd, html};

const TEMPLATE: &str = include_str!("page.html");
/// Of the pictures, from 0 to 100. As PNG they would take the site over its limit.
const QUALITY: f32 = 60.0;

/// Where a link of the manual leads on the site.
fn address(link: &str) -> String {
    let name = link.trim_start_matches("../").trim_start_matches("docs/");
    match name.contains("://") {
        true => link.to_owned(),
        false => name
            .replace("README.md", "index.md")
            .replace("CHANGELOG.md", "changelog.md")
            .replace(".md", ".html")
            .replace(".png", ".webp"),
    }
}

/// As GitHub makes it, so that one link serves in both places.
fn anchor(heading: &str) -> String {
    let kept = heading
        .chars()
        .filter(|&c| c.is_alphanumeric() || " -_".contains(c));
    kept.collect::<String>().to_lowercase().replace(' ', "-")
}

struct Page {
    html: String,
    /// To pages and to pictures, as the site has them.
    links: Vec<String>,
}

impl Page {
    fn new(markdown: &str) -> Self {
        // The lab itself stands in for the README's large clip.
        let lines = markdown
            .lines()
            .filter(|line| !(line.starts_with("![") && line.ends_with(".gif)")));
        let markdown = lines.collect::<Vec<_>>().join("\n");
        let mut events: Vec<Event> = Parser::new_ext(&markdown, Options::ENABLE_TABLES).collect();
        let (mut headings, mut links) = (Vec::new(), Vec::new());
        for index in 0..events.len() {
            let (event, later) = events[index..].split_first_mut().expect("it is in range");
            match event {
                Event::Start(Tag::Heading { id, .. }) => {
                    let inside = later
                        .iter()
                        .take_while(|own| !matches!(own, Event::End(TagEnd::Heading(_))));
                    let words = inside.filter_map(|own| match own {
                        Event::Text(text) | Event::Code(text) => Some(&**text),
                        _ => None,
                    });
                    let heading: String = words.collect();
                    *id = Some(anchor(&heading).into());
                    headings.push(heading);
                }
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    *dest_url = address(dest_url).into();
                    links.push(dest_url.to_string());
                }
                Event::Html(text) | Event::InlineHtml(text) => {
                    if let Some(link) = text.split('"').find(|own| own.ends_with(".png")) {
                        links.push(address(link));
                        *text = text.replace(link, &address(link)).into();
                    }
                }
                _ => {}
            }
        }
        let (mut title, mut body) = (String::new(), String::new());
        html::push_html(
            &mut title,
            headings
                .iter()
                .take(1)
                .map(|own| Event::Text(own.as_str().into())),
        );
        html::push_html(&mut body, events.into_iter());
        Self {
            html: TEMPLATE
                .replacen("TITLE", &title, 1)
                .replacen("BODY", &body, 1),
            links,
        }
    }
}

/// Each under its name on the site.
fn pages(root: &Path) -> std::io::Result<Vec<(String, Page)>> {
    let mut paths: Vec<PathBuf> = ["README.md", "CHANGELOG.md"]
        .map(|own| root.join(own))
        .into();
    for entry in fs::read_dir(root.join("docs"))? {
        paths.extend(
            Some(entry?.path()).filter(|own| own.extension().is_some_and(|own| own == "md")),
        );
    }
    let read = |path: PathBuf| {
        let name = address(&path.file_name().unwrap_or_default().to_string_lossy());
        Ok((name, Page::new(&fs::read_to_string(path)?)))
    };
    paths.into_iter().map(read).collect()
}

fn compressed(picture: &Path) -> Result<Vec<u8>, Box<dyn Error>> {
    let mut decoder = png::Decoder::new(BufReader::new(fs::File::open(picture)?));
    decoder.set_transformations(png::Transformations::ALPHA | png::Transformations::STRIP_16);
    let mut reader = decoder.read_info()?;
    let mut pixels = vec![0; reader.output_buffer_size().ok_or("it is too large")?];
    let frame = reader.next_frame(&mut pixels)?;
    Ok(webp::Encoder::from_rgba(&pixels, frame.width, frame.height)
        .encode(QUALITY)
        .to_vec())
}

fn main() -> Result<(), Box<dyn Error>> {
    let folder = PathBuf::from(
        std::env::args_os()
            .nth(1)
            .ok_or("name the folder to write to")?,
    );
    fs::create_dir_all(folder.join("images"))?;
    let mut links = BTreeSet::new();
    for (name, page) in pages(Path::new("."))? {
        fs::write(folder.join(name), page.html)?;
        links.extend(page.links);
    }
    for link in links {
        let source = Path::new("docs").join(&link);
        if link.ends_with(".webp") {
            let picture = compressed(&source.with_extension("png"));
            fs::write(
                folder.join(&link),
                picture.map_err(|why| format!("{link}: {why}"))?,
            )?;
        } else if link.ends_with(".ipynb") {
            fs::copy(source, folder.join(&link))?;
        }
    }
    Ok(())
}

#[test]
fn every_link_between_pages_has_its_heading() {
    let pages = pages(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")).unwrap();
    for (name, page) in &pages {
        for link in page
            .links
            .iter()
            .filter(|own| own.contains(".html") || own.starts_with('#'))
        {
            let (file, place) = link.split_once('#').unwrap_or((link, ""));
            let target = pages
                .iter()
                .find(|own| own.0 == if file.is_empty() { name } else { file });
            let has_place = |own: &(_, Page)| {
                place.is_empty() || own.1.html.contains(&format!(" id=\"{place}\""))
            };
            assert!(
                link.contains("://") || target.is_some_and(has_place),
                "{name} links to {link}"
            );
        }
    }
}
