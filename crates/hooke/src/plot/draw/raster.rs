//! From SVG to pixels.

use std::collections::BTreeSet;
use std::io;
use std::sync::{Arc, LazyLock, Mutex};

use resvg::{tiny_skia, usvg};

/// Hooke's own font is used wherever it has the letters, so that a figure is the same on any
/// machine. The installed ones supply the other scripts.
static FONTS: LazyLock<Arc<usvg::fontdb::Database>> = LazyLock::new(|| {
    let mut fonts = usvg::fontdb::Database::new();
    let own = usvg::fontdb::Source::Binary(Arc::new(epaint_default_fonts::UBUNTU_LIGHT));
    fonts.load_font_source(own);
    fonts.load_system_fonts();
    fonts.load_font_source(usvg::fontdb::Source::Binary(Arc::new(
        epaint_default_fonts::HACK_REGULAR,
    )));
    Arc::new(fonts)
});

pub fn png([width, height]: [u32; 2], color: png::ColorType, pixels: &[u8]) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width, height);
    encoder.set_color(color);
    encoder.write_header()?.write_image_data(pixels)?;
    Ok(bytes)
}

/// Returns the letters that no font has, too.
pub fn svg_to_png(svg: &str, size @ [width, height]: [u32; 2]) -> io::Result<(Vec<u8>, String)> {
    let (missing, fallback) = (
        Mutex::new(BTreeSet::new()),
        usvg::FontResolver::default_fallback_selector(),
    );
    let options = usvg::Options {
        fontdb: FONTS.clone(),
        font_resolver: usvg::FontResolver {
            select_font: Box::new(|_, fonts| fonts.faces().next().map(|own| own.id)),
            select_fallback: Box::new(|letter, tried, fonts| {
                let found = fallback(letter, tried, fonts);
                if let (None, Ok(mut missing)) = (found, missing.lock()) {
                    missing.insert(letter);
                }
                found
            }),
        },
        ..usvg::Options::default()
    };
    let tree = usvg::Tree::from_str(svg, &options).map_err(io::Error::other)?;
    drop(options);
    let mut pixels = tiny_skia::Pixmap::new(width, height).ok_or(io::ErrorKind::InvalidInput)?;
    resvg::render(
        &tree,
        tiny_skia::Transform::identity(),
        &mut pixels.as_mut(),
    );
    let opaque = pixels
        .data()
        .as_chunks()
        .0
        .iter()
        .flat_map(|&[r, g, b, _]| [r, g, b]);
    let bytes = png(size, png::ColorType::Rgb, &opaque.collect::<Vec<_>>())?;
    Ok((
        bytes,
        missing
            .into_inner()
            .unwrap_or_default()
            .into_iter()
            .collect(),
    ))
}
