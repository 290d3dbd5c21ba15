//! Reads lines of `key=value` pairs. A value may be quoted, with `\"`, `\\` and `\n` in it.

use std::{borrow::Cow, fmt};

pub struct Error {
    line: usize,
    problem: &'static str,
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "line {}: {}", self.line, self.problem)
    }
}

#[derive(Default)]
pub struct Record<'a>(Vec<(&'a str, Cow<'a, str>)>);

impl Record<'_> {
    pub fn get(&self, wanted: &str) -> Option<&str> {
        self.0
            .iter()
            .find(|(key, _)| *key == wanted)
            .map(|(_, value)| value.as_ref())
    }
}

pub struct Reader<'a> {
    text: &'a str,
    at: usize,
    line: usize,
}

impl<'a> Reader<'a> {
    pub fn new(text: &'a str) -> Self {
        Reader {
            text,
            at: 0,
            line: 1,
        }
    }

    /// False at the end of the text.
    pub fn read(&mut self, record: &mut Record<'a>) -> Result<bool, Error> {
        record.0.clear();
        while self.peek().is_some() && !self.take('\n') {
            if !self.take(' ') {
                record.0.push(self.pair()?);
            }
        }
        self.line += 1;
        Ok(self.peek().is_some() || !record.0.is_empty())
    }

    fn pair(&mut self) -> Result<(&'a str, Cow<'a, str>), Error> {
        let key = self.word();
        if key.is_empty() || !self.take('=') {
            return self.fail("expected a key and =");
        }
        Ok((
            key,
            if self.take('"') {
                self.quoted()?.into()
            } else {
                self.word().into()
            },
        ))
    }

    fn word(&mut self) -> &'a str {
        let start = self.at;
        while self
            .next_if(|c| !c.is_whitespace() && c != '=' && c != '"')
            .is_some()
        {}
        &self.text[start..self.at]
    }

    fn quoted(&mut self) -> Result<String, Error> {
        let mut value = String::new();
        loop {
            value.push(match self.next_if(|c| c != '\n') {
                None => return self.fail("a quote is not closed"),
                Some('"') => return Ok(value),
                Some('\\') => match self.next_if(|_| true) {
                    Some('n') => '\n',
                    Some(c @ ('"' | '\\')) => c,
                    _ => return self.fail("unknown escape"),
                },
                Some(c) => c,
            });
        }
    }

    fn peek(&self) -> Option<char> {
        self.text[self.at..].chars().next()
    }

    fn next_if(&mut self, wanted: impl Fn(char) -> bool) -> Option<char> {
        let c = self.peek().filter(|&c| wanted(c))?;
        self.at += c.len_utf8();
        Some(c)
    }

    fn take(&mut self, wanted: char) -> bool {
        self.next_if(|c| c == wanted).is_some()
    }

    fn fail<T>(&self, problem: &'static str) -> Result<T, Error> {
        Err(Error {
            line: self.line,
            problem,
        })
    }
}
