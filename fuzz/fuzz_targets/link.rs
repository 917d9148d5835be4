//! Any text, as a link.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    match hooke::Link::parse(text) {
        Ok(link) => link
            .drafts
            .iter()
            .take(1)
            .for_each(|draft| drop(draft.check())),
        Err(error) => assert!(!error.to_string().is_empty()),
    }
});
