//! No text may crash the search for secrets, or for the line that names a failure's cause.

#![no_main]

use harnesskit_insights::failures::error_line;
use harnesskit_project::log::Effects;
use harnesskit_base::may_hold_secret;
use harnesskit_base::redact;
use harnesskit_base::secrets_in_file;

libfuzzer_sys::fuzz_target!(|text: &str| {
    std::hint::black_box((redact(text), may_hold_secret(text), secrets_in_file(text)));
    error_line::from_failure(&Effects::default(), text, "/home/dev/app");
    error_line::from_hidden_failure(text, "/home/dev/app");
});
