#![no_main]

use hayward_hosts::Host;
use hayward_hosts::headless::{Reader, describe};

libfuzzer_sys::fuzz_target!(|text: &str| {
    for host in Host::ALL {
        let mut reader = Reader::new(host);
        for line in text.lines() {
            reader.line(line);
            describe(host, line);
        }
        reader.finish(Some(1), text);
    }
});
