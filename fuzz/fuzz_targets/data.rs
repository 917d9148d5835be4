//! Any bytes, as a file of measured data. The first chooses how it is read.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((&choice, bytes)) = bytes.split_first() else {
        return;
    };
    let path = std::env::temp_dir().join(format!("hooke-fuzz-{}.csv", std::process::id()));
    std::fs::write(&path, bytes).unwrap();
    let file = hooke::internal::quoted(&path.to_string_lossy());
    let columns = ["x = 0, y = 1", "x = 'time', y = 'acc'"][usize::from(choice % 2)];
    let interpolation = ["linear", "cubic", "previous"][usize::from(choice % 3)];
    let scene = format!(
        "model = {{ kind = 'ode', start.x = 1, rates.x = 'f(t) - f(x)', \
        data.f = {{ file = {file}, {columns}, interpolation = '{interpolation}' }} }}"
    );
    hooke_fuzz::exercise(&hooke::Draft::parse(&scene).unwrap());
    let text = hooke::internal::decode_text(bytes).0;
    let columns = hooke::DataColumns {
        time: "0",
        matches: &[("x", ["1", "acc"][usize::from(choice % 2)])],
        trial: Some("2").filter(|_| choice % 3 == 0),
    };
    _ = hooke::Measurements::parse("data", &text, &columns);
    _ = hooke::Ensemble::with_members(&hooke::Draft::open("lorenz").unwrap(), "members", &text);
    _ = hooke::internal::column_names(&text);
});
