//! No start-up file of a shell may crash or stall the reader of its aliases.

#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    harnesskit_project::aliases::of_text(text);
});
