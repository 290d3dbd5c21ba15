// pulldown-cmark renders made-up Markdown as HTML. Usage: cmark SEED ROUNDS. Prints a checksum.
// This is appended to the crate's lib.rs, so that the program is one module.

struct Picker(u64);

impl Picker {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % limit
    }
}

fn make_line(pick: &mut Picker) -> String {
    const WORDS: [&str; 8] = ["the", "profile", "of", "a", "branch,", "counted", "twice.", "Größe"];
    const MARKUP: [&str; 12] = [
        "*lightly*", "**very _much_ so**", "`a < b`", "[a link](/to/page \"Title\")", "[by name][Ref]", "&amp;",
        "<kbd>key</kbd>", "~~gone~~", "\"quoted\" -- so", "![picture](a%20b.png)", "\\*", "note[^1]",
    ];
    let words: Vec<&str> = (0..3 + pick.below(12))
        .map(|_| if pick.below(6) == 0 { MARKUP[pick.below(12)] } else { WORDS[pick.below(8)] })
        .collect();
    words.join(" ")
}

fn make_document(pick: &mut Picker) -> String {
    let mut text = String::from("[ref]: /target 'Its title'\n\n[^1]: A footnote.\n\n");
    for _ in 0..60 {
        let [a, b, c] = [(); 3].map(|()| make_line(pick));
        text += &match pick.below(12) {
            0 => format!("## {a}\n\n"),
            1 => format!("- {a}\n  - {b}\n- [x] {c}\n\n"),
            2 => format!("1. {a}\n\n   {b}\n2. {c}\n\n"),
            3 => format!("> {a}\n{b}\n> > {c}\n\n"),
            4 => format!("```rust\n{a}\n{b}\n```\n\n"),
            5 => format!("| {a} | x |\n|---|--:|\n| {b} | {c} |\n\n"),
            6 => format!("<div>\n{a}\n</div>\n\n"),
            _ => format!("{a}\n{b}\n{c}\n\n"),
        };
    }
    text
}

fn main() {
    let numbers: Vec<u64> = std::env::args().skip(1).filter_map(|text| text.parse().ok()).collect();
    let [seed, rounds] = numbers[..] else { std::process::exit(2) };
    let mut pick = Picker(seed);
    let mut checksum = 0usize;
    for _ in 0..rounds * 40 {
        let document = make_document(&mut pick);
        for options in [Options::empty(), Options::ENABLE_TABLES, Options::all()] {
            let mut page = String::new();
            html::push_html(&mut page, Parser::new_ext(&document, options));
            checksum = checksum.wrapping_mul(31).wrapping_add(page.len());
        }
    }
    println!("{checksum}");
}
