//! The words of a linker script, without its comments.

/// What is wrong, and on which line.
pub(super) type Failure = (usize, String);

#[derive(Debug, Clone)]
pub(super) struct Token {
    pub text: String,
    pub line: usize,
}

pub(super) struct Tokens {
    /// The next one last.
    rest: Vec<Token>,
    /// That of the token taken last.
    pub line: usize,
}

impl Tokens {
    pub(super) fn new(text: &str) -> Result<Self, Failure> {
        const PAIRS: [&str; 10] = ["<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "+=", "-="];
        let is_word = |c: char| c.is_alphanumeric() || "_.$".contains(c);
        let (mut tokens, mut rest, mut line) = (Vec::new(), text, 1);
        while let Some(first) = rest.chars().next() {
            let unclosed = |what: &str| (line, format!("this {what} is never closed"));
            let (length, is_token) = if let Some(inside) = rest.strip_prefix("/*") {
                let end = inside.find("*/").ok_or_else(|| unclosed("comment"))?;
                (end + 4, false)
            } else if first == '#' {
                (rest.find(['\n', '\r']).unwrap_or(rest.len()), false)
            } else if let Some(inside) = rest.strip_prefix('"') {
                (inside.find('"').ok_or_else(|| unclosed("quote"))? + 2, true)
            } else if is_word(first) {
                (rest.find(|c| !is_word(c)).unwrap_or(rest.len()), true)
            } else if PAIRS.iter().any(|pair| rest.starts_with(pair)) {
                (2, true)
            } else {
                (first.len_utf8(), !first.is_whitespace())
            };
            let (taken, after) = rest.split_at(length);
            if is_token {
                let text = taken.trim_matches('"').to_owned();
                tokens.push(Token { text, line });
            }
            line += taken.matches('\n').count();
            rest = after;
        }
        tokens.reverse();
        Ok(Self {
            rest: tokens,
            line: 1,
        })
    }

    pub(super) fn peek(&self) -> Option<&str> {
        self.rest.last().map(|token| token.text.as_str())
    }

    pub(super) fn take(&mut self) -> Result<String, Failure> {
        let token = self.rest.pop();
        let token = token.ok_or_else(|| self.failure("the file ends too early".to_owned()))?;
        self.line = token.line;
        Ok(token.text)
    }

    /// Takes the next token if it is `text`.
    pub(super) fn accept(&mut self, text: &str) -> bool {
        self.peek() == Some(text) && self.take().is_ok()
    }

    pub(super) fn expect(&mut self, text: &str) -> Result<(), Failure> {
        match self.take()? {
            found if found == text => Ok(()),
            found => Err(self.failure(format!("expected `{text}`, found `{found}`"))),
        }
    }

    /// Takes the tokens up to `end`, which is dropped. One inside brackets does not count.
    pub(super) fn take_until(&mut self, end: &str) -> Result<Self, Failure> {
        let (mut taken, mut depth, line) = (Vec::new(), 0u32, self.line);
        loop {
            let text = self.take()?;
            match text.as_str() {
                own if own == end && depth == 0 => break,
                "(" | "{" => depth += 1,
                ")" | "}" => depth = depth.saturating_sub(1),
                _ => {}
            }
            let line = self.line;
            taken.push(Token { text, line });
        }
        taken.reverse();
        Ok(Self { rest: taken, line })
    }

    /// Takes a file name, which unlike a word may hold `/` and `-`.
    pub(super) fn take_path(&mut self) -> Result<String, Failure> {
        let mut path = self.take()?;
        while path.ends_with(['/', '-']) || matches!(self.peek(), Some("/" | "-")) {
            path += &self.take()?;
        }
        Ok(path)
    }

    pub(super) fn failure(&self, message: String) -> Failure {
        (self.line, message)
    }
}
