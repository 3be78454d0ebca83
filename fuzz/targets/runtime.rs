#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    layerprint_fuzz::parse_as(&["bin/node", "bin/python3.11", "jdk/release"], data);
});
