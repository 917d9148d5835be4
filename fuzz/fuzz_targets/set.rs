//! A built-in scene's name, and then lines of KEY=VALUE.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut lines = text.lines();
    if let Some(mut draft) = lines
        .next()
        .and_then(hooke::BuiltIn::named)
        .map(hooke::BuiltIn::draft)
        && lines
            .filter_map(|line| line.split_once('='))
            .all(|(key, value)| draft.set(key, value).is_ok())
    {
        hooke_fuzz::exercise(&draft);
    }
});
