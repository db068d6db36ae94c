#![no_main]

use hayward_hosts::Host;
use hayward_hosts::hook::Event;

libfuzzer_sys::fuzz_target!(|text: &str| {
    for host in Host::ALL {
        let _ = Event::decode(host, text);
    }
});
