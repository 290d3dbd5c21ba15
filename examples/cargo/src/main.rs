//! Makes up a service's log in logfmt, then checks it against alerting rules ROUNDS times.
//!
//!     alerts SEED ROUNDS
//!
//! Only a profile can tell the compiler that quotes and errors are rare, and which rules are in use.

mod logfmt;

use logfmt::{Error, Reader, Record};
use std::process::ExitCode;

trait Rule {
    fn matches(&self, record: &Record) -> bool;
}

struct Equals(&'static str, &'static str);
struct Above(&'static str, u32);
struct Both(Box<dyn Rule>, Box<dyn Rule>);

impl Rule for Equals {
    fn matches(&self, record: &Record) -> bool {
        record.get(self.0) == Some(self.1)
    }
}

impl Rule for Above {
    fn matches(&self, record: &Record) -> bool {
        record
            .get(self.0)
            .and_then(|value| value.parse().ok())
            .is_some_and(|value: u32| value > self.1)
    }
}

impl Rule for Both {
    fn matches(&self, record: &Record) -> bool {
        self.0.matches(record) && self.1.matches(record)
    }
}

fn make_log(mut random: u64) -> String {
    let mut pick = |below: u64| {
        // Knuth's MMIX generator.
        random = random
            .wrapping_mul(6364136223846793005)
            .wrapping_add(1442695040888963407);
        (random >> 33) % below
    };
    let line = |_| {
        let level = if pick(50) == 0 { "error" } else { "info" };
        let method = if pick(20) == 0 { "POST" } else { "GET" };
        let note = if pick(100) == 0 {
            r#" note="said \"retry\"""#
        } else {
            ""
        };
        let (item, ms) = (1000 + pick(9000), 10 + pick(90));
        format!("level={level} method={method} path=/item/{item} status=200 ms={ms}{note}\n")
    };
    (0..10000).map(line).collect()
}

fn count_alerts(log: &str, rules: &[Box<dyn Rule>]) -> Result<usize, Error> {
    let (mut reader, mut record, mut alerts) = (Reader::new(log), Record::default(), 0);
    while reader.read(&mut record)? {
        alerts += rules.iter().filter(|rule| rule.matches(&record)).count();
    }
    Ok(alerts)
}

fn main() -> ExitCode {
    let numbers: Result<Vec<u64>, _> = std::env::args().skip(1).map(|word| word.parse()).collect();
    let Ok(&[seed, rounds]) = numbers.as_deref() else {
        eprintln!("usage: alerts SEED ROUNDS");
        return ExitCode::from(2);
    };
    let rules: Vec<Box<dyn Rule>> = vec![
        Box::new(Equals("level", "error")),
        Box::new(Above("status", 499)),
        Box::new(Both(
            Box::new(Equals("method", "GET")),
            Box::new(Above("ms", 97)),
        )),
    ];
    let log = make_log(seed);
    match (0..rounds)
        .map(|_| count_alerts(&log, &rules))
        .sum::<Result<usize, _>>()
    {
        Ok(alerts) => println!("{alerts} alerts"),
        Err(error) => {
            eprintln!("alerts: {error}");
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}
