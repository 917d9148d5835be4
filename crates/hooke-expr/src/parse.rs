//! Reading an expression by recursive descent.
//!
//! ```text
//! either     = both { "or" both }
//! both       = denial { "and" denial }
//! denial     = "not" denial | comparison
//! comparison = sum { ("<" | "<=" | ">" | ">=" | "==" | "!=") sum }
//! sum        = product { ("+" | "-") product }
//! product    = signed { ("*" | "/") signed | "deg" | "°" }
//! signed     = ("+" | "-") signed | atom [ ("^" | "**") signed ]
//! atom       = number | name [ "(" list ")" | "[" list "]" ] | "(" either ")"
//! list       = either { "," either }
//! ```

use std::f64::consts::PI;
use std::ops::Range;

use crate::function::Binary;

const DEEPEST: usize = 256;
const LONGEST: usize = 1 << 20;
/// Word processors turn a hyphen into a dash.
const MINUS_SIGNS: [&str; 3] = ["-", "−", "–"];
const PRIMES: [&str; 3] = ["'", "′", "’"];

#[derive(Clone, Debug)]
pub struct ExpressionError {
    /// The characters at fault, from 0.
    pub place: Range<usize>,
    pub message: String,
}

pub(crate) type Parsed<T> = Result<T, ExpressionError>;

/// An expression before its names have meanings. One serves every member of a family.
pub struct Syntax<'a> {
    text: &'a str,
    pub(crate) root: Tree<'a>,
}

/// Each name is a slice of the text, and so knows its place.
pub(crate) enum Tree<'a> {
    Number(f64),
    Name(&'a str),
    /// A name with a prime.
    Rate(&'a str),
    Member(&'a str, Vec<Self>),
    Call(&'a str, Vec<Self>),
    Negative(Box<Self>),
    Not(Box<Self>),
    /// From the left. A long sum is flat, so that nothing recurses along it.
    Chain(Box<Self>, Vec<(Binary, Self)>),
    /// Each operand is compared with the next.
    Comparisons(Box<Self>, Vec<(Comparison, Self)>),
}

#[derive(Clone, Copy)]
pub(crate) enum Comparison {
    Plain(Binary),
    Reversed(Binary),
    Unequal,
}

const COMPARISONS: [(&[&str], Comparison); 6] = [
    (&["<=", "≤"], Comparison::Plain(Binary::AtMost)),
    (&[">=", "≥"], Comparison::Reversed(Binary::AtMost)),
    (&["<"], Comparison::Plain(Binary::Less)),
    (&[">"], Comparison::Reversed(Binary::Less)),
    (&["=="], Comparison::Plain(Binary::Equal)),
    (&["!=", "≠"], Comparison::Unequal),
];

impl Comparison {
    pub(crate) fn sign(self) -> char {
        match self {
            Self::Plain(Binary::AtMost) => '≤',
            Self::Reversed(Binary::AtMost) => '≥',
            Self::Plain(Binary::Less) => '<',
            Self::Reversed(_) => '>',
            Self::Plain(_) => '=',
            Self::Unequal => '≠',
        }
    }
}

impl<'a> Syntax<'a> {
    /// With `hides_not`, the user has given that word a meaning of their own.
    pub(crate) fn parse(text: &'a str, hides_not: bool) -> Parsed<Self> {
        let mut parser = Parser {
            text,
            rest: text.trim_start(),
            hides_not,
            depth: 0,
        };
        if text.len() > LONGEST {
            return parser.fail(format!("an expression may be at most {LONGEST} bytes long"));
        }
        let root = parser.either()?;
        match parser.rest.is_empty() {
            true => Ok(Self { text, root }),
            false => parser.unexpected("an operator"),
        }
    }

    /// `at` is a slice of its text.
    pub(crate) fn error(&self, at: &str, message: String) -> ExpressionError {
        error_at(self.text, at, message)
    }

    pub(crate) fn text(&self) -> &'a str {
        self.text
    }

    /// The plain names in it, but for the indices of its sums.
    pub fn free_names(&self) -> Vec<&'a str> {
        let mut names = Vec::new();
        self.root.list_free_names(&mut Vec::new(), &mut names);
        names
    }
}

impl<'a> Tree<'a> {
    pub(crate) fn parts(&self) -> Vec<&Self> {
        match self {
            Self::Number(_) | Self::Name(_) | Self::Rate(_) => Vec::new(),
            Self::Member(_, parts) | Self::Call(_, parts) => parts.iter().collect(),
            Self::Negative(inner) | Self::Not(inner) => vec![inner],
            Self::Chain(first, rest) => [&**first]
                .into_iter()
                .chain(rest.iter().map(|x| &x.1))
                .collect(),
            Self::Comparisons(first, rest) => [&**first]
                .into_iter()
                .chain(rest.iter().map(|x| &x.1))
                .collect(),
        }
    }

    /// The indices, if it is a sum.
    pub(crate) fn summed(&self) -> impl Iterator<Item = &'a str> {
        let indices = match self {
            Self::Call("sum", parts) => &parts[..parts.len() - 1],
            _ => &[],
        };
        indices.iter().filter_map(|index| {
            if let Self::Name(name) = index {
                Some(*name)
            } else {
                None
            }
        })
    }

    fn list_free_names(&self, bound: &mut Vec<&'a str>, names: &mut Vec<&'a str>) {
        let outer = bound.len();
        bound.extend(self.summed());
        match self {
            Self::Name(name) if !bound.contains(name) => names.push(name),
            _ => self
                .parts()
                .iter()
                .for_each(|part| part.list_free_names(bound, names)),
        }
        bound.truncate(outer);
    }
}

fn error_at(text: &str, at: &str, message: String) -> ExpressionError {
    let start = text[..at.as_ptr().addr() - text.as_ptr().addr()]
        .chars()
        .count();
    let length = at.chars().take_while(|&c| is_in_name(c)).count().max(1);
    ExpressionError {
        place: start..start + length,
        message,
    }
}

struct Parser<'a> {
    text: &'a str,
    rest: &'a str,
    hides_not: bool,
    depth: usize,
}

fn is_in_name(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// The names and numbers in a text.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c| !is_in_name(c))
}

/// Why an expression could not refer to something by this name, if it could not.
pub fn invalid_name_reason(name: &str) -> Option<&'static str> {
    match name {
        "t" => Some("is the name of the time"),
        "pi" | "π" | "deg" => Some("is the name of a constant"),
        _ if name.starts_with(|c: char| c.is_alphabetic() || c == '_')
            && name.chars().all(is_in_name) =>
        {
            None
        }
        _ => Some("is not a name, which has letters, digits and `_`, and starts with a letter"),
    }
}

type Rule<'a> = fn(&mut Parser<'a>) -> Parsed<Tree<'a>>;

impl<'a> Parser<'a> {
    fn fail<T>(&self, message: String) -> Parsed<T> {
        Err(error_at(self.text, self.rest, message))
    }

    fn unexpected<T>(&self, wanted: &str) -> Parsed<T> {
        self.fail(match self.rest.chars().next() {
            None => format!("it ends where {wanted} should follow"),
            Some(',') => "a comma does not belong here; a decimal point is written `.`".to_owned(),
            Some('\'' | '′' | '’') => {
                "only a coordinate's first rate can be named, as `x_dot` or `x_dot[i]`".to_owned()
            }
            Some('=') => {
                "`=` does not belong here; write only the right side, or compare with `==`"
                    .to_owned()
            }
            Some('&' | '|' | '!') => {
                "conditions are joined by `and`, `or` and `not`, and a size is abs(x)".to_owned()
            }
            Some('%') => "a remainder is written mod(a, b)".to_owned(),
            Some('?') => "a choice is written if(condition, a, b)".to_owned(),
            Some('[') => {
                "in a list, each expression needs its own quotes, as in [\"30 deg\", 0]".to_owned()
            }
            _ if self.next_name() == "if" => "a choice is written if(condition, a, b)".to_owned(),
            Some(c) if is_in_name(c) || c == '(' => {
                format!("{wanted} should come before `{c}`; multiply with `*`, and leave out units")
            }
            Some(c) => format!("{wanted} should stand in place of `{}`", c.escape_debug()),
        })
    }

    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest.trim_start();
        taken
    }

    fn accept(&mut self, tokens: &[&str]) -> bool {
        let found = tokens.iter().find(|&&token| self.rest.starts_with(token));
        found.map(|token| self.take(token.len())).is_some()
    }

    fn accept_word(&mut self, word: &str) -> bool {
        self.next_name() == word && self.accept(&[word])
    }

    fn next_name(&self) -> &'a str {
        self.rest
            .split(|c| !is_in_name(c))
            .next()
            .unwrap_or_default()
    }

    /// `next` gives each further operator with its operand.
    fn chain(
        &mut self,
        first: Rule<'a>,
        next: impl Fn(&mut Self) -> Option<(Binary, Rule<'a>)>,
    ) -> Parsed<Tree<'a>> {
        let (first, mut rest) = (first(self)?, Vec::new());
        while let Some((operator, operand)) = next(self) {
            rest.push((operator, operand(self)?));
        }
        Ok(if rest.is_empty() {
            first
        } else {
            Tree::Chain(Box::new(first), rest)
        })
    }

    fn either(&mut self) -> Parsed<Tree<'a>> {
        self.chain(Self::both, |parser| {
            parser.accept_word("or").then_some((Binary::Or, Self::both))
        })
    }

    fn both(&mut self) -> Parsed<Tree<'a>> {
        self.chain(Self::denial, |parser| {
            parser
                .accept_word("and")
                .then_some((Binary::And, Self::denial))
        })
    }

    fn denial(&mut self) -> Parsed<Tree<'a>> {
        if !self.hides_not && self.accept_word("not") {
            return Ok(Tree::Not(Box::new(self.nested(Self::denial)?)));
        }
        let (first, mut rest) = (self.sum()?, Vec::new());
        while let Some(&(_, comparison)) = COMPARISONS.iter().find(|signs| self.accept(signs.0)) {
            rest.push((comparison, self.sum()?));
        }
        Ok(if rest.is_empty() {
            first
        } else {
            Tree::Comparisons(Box::new(first), rest)
        })
    }

    fn sum(&mut self) -> Parsed<Tree<'a>> {
        self.chain(Self::product, |parser| match parser.accept(&["+"]) {
            true => Some((Binary::Add, Self::product)),
            false => parser
                .accept(&MINUS_SIGNS)
                .then_some((Binary::Subtract, Self::product)),
        })
    }

    fn product(&mut self) -> Parsed<Tree<'a>> {
        self.chain(Self::signed, |parser| {
            if parser.accept(&["*", "×", "·"]) {
                Some((Binary::Multiply, Self::signed))
            } else if parser.accept(&["°"]) || parser.accept_word("deg") {
                Some((Binary::Multiply, |_| Ok(Tree::Number(PI / 180.0))))
            } else {
                parser
                    .accept(&["/"])
                    .then_some((Binary::Divide, Self::signed))
            }
        })
    }

    fn signed(&mut self) -> Parsed<Tree<'a>> {
        if self.accept(&["+"]) {
            return self.nested(Self::signed);
        } else if self.accept(&MINUS_SIGNS) {
            return Ok(Tree::Negative(Box::new(self.nested(Self::signed)?)));
        }
        self.chain(Self::atom, |parser| {
            let exponent: Rule<'a> = |parser| parser.nested(Self::signed);
            parser
                .accept(&["^", "**"])
                .then_some((Binary::Power, exponent))
        })
    }

    fn nested(&mut self, inner: Rule<'a>) -> Parsed<Tree<'a>> {
        if self.depth == DEEPEST {
            return self.fail(format!("an expression may nest at most {DEEPEST} deep"));
        }
        self.depth += 1;
        let tree = inner(self)?;
        self.depth -= 1;
        Ok(tree)
    }

    fn close<T>(&mut self, bracket: &str, inner: T) -> Parsed<T> {
        match self.accept(&[bracket]) {
            true => Ok(inner),
            false => self.unexpected(&format!("`{bracket}`")),
        }
    }

    fn list(&mut self, bracket: &str) -> Parsed<Vec<Tree<'a>>> {
        let mut items = vec![self.nested(Self::either)?];
        while self.accept(&[","]) {
            items.push(self.nested(Self::either)?);
        }
        self.close(bracket, items)
    }

    fn atom(&mut self) -> Parsed<Tree<'a>> {
        if self.rest.starts_with('(') {
            return self.nested(|parser| {
                parser.take(1);
                let inner = parser.either()?;
                parser.close(")", inner)
            });
        } else if self
            .rest
            .starts_with(|c: char| c.is_ascii_digit() || c == '.')
        {
            return self.number();
        }
        let name = self.take(self.next_name().len());
        if name.is_empty() {
            self.unexpected("a number or a name")
        } else if self.accept(&["("]) {
            Ok(Tree::Call(name, self.list(")")?))
        } else if self.accept(&["["]) {
            let mut subscripts = self.list("]")?;
            while self.accept(&["["]) {
                subscripts.extend(self.list("]")?);
            }
            Ok(Tree::Member(name, subscripts))
        } else if self.accept(&PRIMES) {
            self.accept(&["(t)"]);
            Ok(Tree::Rate(name))
        } else {
            Ok(Tree::Name(name))
        }
    }

    fn number(&mut self) -> Parsed<Tree<'a>> {
        let start = self.rest;
        let mut rest =
            start.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.' || c == '_');
        if let Some(exponent) = rest.strip_prefix(['e', 'E']) {
            let digits = exponent.strip_prefix(['+', '-']).unwrap_or(exponent);
            if digits.starts_with(|c: char| c.is_ascii_digit()) {
                rest = digits.trim_start_matches(|c: char| c.is_ascii_digit());
            }
        }
        let text = self.take(start.len() - rest.len());
        let refuse = |_| error_at(self.text, start, format!("`{text:.40}` is not a number"));
        text.replace('_', "")
            .parse()
            .map(Tree::Number)
            .map_err(refuse)
    }
}
