//! Endless work with Rust's collections, formatting and iterators.
use std::collections::{BTreeMap, HashMap};
use std::hint::black_box;

fn main() {
    let mut state = 1u64;
    loop {
        let mut counts: HashMap<String, u32> = HashMap::new();
        for _ in 0..60 {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1);
            let word = match state >> 62 {
                0 => format!("{:.3}", (state >> 40) as f64 / 7.0),
                1 => format!("größe-{}", state >> 58).to_uppercase(),
                _ => (state >> 56).to_string(),
            };
            *counts.entry(word).or_default() += 1;
        }
        let mut words: Vec<_> = counts.keys().map(String::as_str).collect();
        words.sort_unstable();
        let sum: f64 = words.join(" ").split(' ').filter_map(|word| word.parse::<f64>().ok()).sum();
        let by_length: BTreeMap<_, _> = words.iter().map(|word| (word.chars().count(), word)).collect();
        black_box((sum, by_length));
    }
}
