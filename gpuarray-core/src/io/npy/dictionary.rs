//! The Python literal in a header: `{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }`.
//!
//! An array of numbers needs no nesting, so the parser makes one pass and never recurses. The
//! `npyz` and `py_literal` crates do not serve: they need a C compiler and reject Python 2's `3L`.

use super::descr::Descr;
use super::header::Header;
use crate::error::{Error, Result, bail, error};
use crate::layout::Tuple;

pub(super) fn format(header: &Header) -> String {
    let (descr, shape) = (header.descr, Tuple(&header.shape));
    let fortran_order = if header.fortran_order { "True" } else { "False" };
    format!("{{'descr': '{descr}', 'fortran_order': {fortran_order}, 'shape': {shape}, }}")
}

pub(super) fn parse(text: &str) -> Result<Header> {
    let (mut descr, mut fortran_order, mut shape) = (None, None, None);
    let mut parser = Parser { rest: text.trim_start() };
    parser.list("{", "}", |parser| {
        let at_key = *parser;
        let key = parser.string()?;
        parser.require(":")?;
        match key {
            "descr" => descr = Some(parser.descr()?),
            "fortran_order" => fortran_order = Some(parser.boolean()?),
            "shape" => shape = Some(parser.shape()?),
            _ => return Err(at_key.expected("'descr', 'fortran_order' or 'shape'")),
        }
        Ok(())
    })?;
    if !parser.rest.is_empty() {
        return Err(parser.expected("its end"));
    }
    let missing = |key| error!(Format, "its header has no '{key}'");
    Ok(Header {
        descr: descr.ok_or_else(|| missing("descr"))?,
        fortran_order: fortran_order.ok_or_else(|| missing("fortran_order"))?,
        shape: shape.ok_or_else(|| missing("shape"))?,
    })
}

#[derive(Clone, Copy)]
struct Parser<'a> {
    /// The unread text, which never starts with a space.
    rest: &'a str,
}

impl<'a> Parser<'a> {
    fn descr(&mut self) -> Result<Descr> {
        if self.accept("[") {
            bail!(DType, "it holds records, which gpuarray does not load; save each field alone");
        }
        Descr::parse(self.string()?)
    }

    fn boolean(&mut self) -> Result<bool> {
        let value = self.accept("True");
        if value || self.accept("False") { Ok(value) } else { Err(self.expected("True or False")) }
    }

    fn shape(&mut self) -> Result<Vec<usize>> {
        let mut extents = Vec::new();
        self.list("(", ")", |parser| parser.extent().map(|extent| extents.push(extent)))?;
        Ok(extents)
    }

    fn extent(&mut self) -> Result<usize> {
        let digits = self.rest.bytes().take_while(u8::is_ascii_digit).count();
        let extent = self.rest[..digits].parse().map_err(|_| self.expected("an axis length"))?;
        self.advance(digits);
        // Python 2 wrote this after a long integer.
        self.accept("L");
        Ok(extent)
    }

    fn string(&mut self) -> Result<&'a str> {
        // Python 2 wrote `u` before a Unicode string.
        let literal = self.rest.strip_prefix(['u', 'U', 'r', 'R']).unwrap_or(self.rest);
        let quoted_by = |quote| literal.strip_prefix(quote)?.split_once(quote);
        let (contents, rest) =
            quoted_by('\'').or_else(|| quoted_by('"')).ok_or_else(|| self.expected("a string"))?;
        self.rest = rest.trim_start();
        Ok(contents)
    }

    /// Items between brackets, separated by commas, and perhaps with a comma after the last.
    fn list(
        &mut self,
        open: &str,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        self.require(open)?;
        while !self.accept(close) {
            item(self)?;
            if !self.accept(",") {
                return self.require(close);
            }
        }
        Ok(())
    }

    fn accept(&mut self, token: &str) -> bool {
        let found = self.rest.starts_with(token);
        if found {
            self.advance(token.len());
        }
        found
    }

    fn require(&mut self, token: &str) -> Result<()> {
        if self.accept(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    fn advance(&mut self, bytes: usize) {
        self.rest = self.rest[bytes..].trim_start();
    }

    fn expected(&self, wanted: &str) -> Error {
        let found: String = self.rest.trim_end().chars().take(24).collect();
        error!(Format, "its header is malformed: expected {wanted}, found {found:?}")
    }
}
