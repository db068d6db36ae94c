//! The parser's words become ours.

use std::sync::Arc;

use shuck_ast as ast;

use super::documents::MARK;
use super::statements::Source;
use crate::Unread;
use crate::syntax::{Index, Node, Operation, Parameter, Part, Word};

impl Source<'_> {
    pub(super) fn word(self, word: &ast::Word) -> Word {
        let mut parts = Vec::with_capacity(word.parts.len());
        self.parts(&word.parts, false, &mut parts);
        parts
    }

    fn parts(self, nodes: &[ast::WordPartNode], quoted: bool, parts: &mut Word) {
        use ast::WordPart as P;
        for node in nodes {
            let part = match &node.kind {
                P::Literal(text) if quoted => Part::Quoted(self.double_quoted(text, node.span)),
                P::Literal(text) => {
                    self.bare(text, node.span, parts);
                    continue;
                }
                P::DoubleQuoted { parts: inner, .. } if !inner.is_empty() => {
                    self.parts(inner, true, parts);
                    continue;
                }
                P::DoubleQuoted { .. } => Part::Quoted("".into()),
                P::SingleQuoted { value, .. } => Part::Quoted(value.slice(self.0).into()),
                P::Variable(name) => variable(name, quoted),
                P::CommandSubstitution { body, .. } => {
                    Part::Output { script: Arc::new(self.sequence(body)), quoted }
                }
                P::ProcessSubstitution { body, .. } => Part::Pipe(Arc::new(self.sequence(body))),
                P::ArithmeticExpansion { expression, expression_word_ast, .. } => {
                    self.sum(expression, expression_word_ast)
                }
                P::Parameter(expansion) => self.expansion(expansion, quoted),
                P::ArrayAccess(reference) => self.parameter(reference, Operation::None, quoted),
                P::ParameterExpansion { reference, operator, operand_word_ast, .. } => {
                    self.operation(reference, operator, operand_word_ast.as_deref(), quoted)
                }
                _ => self.unknown(node.span),
            };
            parts.push(part);
        }
    }

    /// The parser leaves some escapes in, so they are all taken from the text as written.
    fn double_quoted(self, text: &ast::LiteralText, span: ast::Span) -> Arc<str> {
        let written = text.syntax_str(self.0, span);
        if !written.contains('\\') || matches!(text, ast::LiteralText::Owned(_)) {
            return text.as_str(self.0, span).into();
        }
        let (mut plain, mut letters) = (String::new(), written.chars());
        while let Some(letter) = letters.next() {
            match (letter == '\\').then(|| letters.next()).flatten() {
                Some('\n') => {}
                Some(escaped @ ('"' | '$' | '`' | '\\')) => plain.push(escaped),
                other => plain.extend(std::iter::once(letter).chain(other)),
            }
        }
        plain.into()
    }

    /// An escaped character is quoted text, so that `\*` is no glob.
    fn bare(self, text: &ast::LiteralText, span: ast::Span, parts: &mut Word) {
        let (cooked, written) = (text.as_str(self.0, span), text.syntax_str(self.0, span));
        if !written.contains('\\') || matches!(text, ast::LiteralText::Owned(_)) {
            return parts.push(Part::Bare(cooked.to_owned()));
        }
        let mut rest = written;
        while let Some((before, after)) = rest.split_once('\\') {
            let (escaped, after) = after.split_at(after.chars().next().map_or(0, char::len_utf8));
            parts.extend((!before.is_empty()).then(|| Part::Bare(before.to_owned())));
            parts.extend((escaped != "\n").then(|| Part::Quoted(escaped.into())));
            rest = after;
        }
        parts.extend((!rest.is_empty()).then(|| Part::Bare(rest.to_owned())));
    }

    fn expansion(self, expansion: &ast::ParameterExpansion, quoted: bool) -> Part {
        use ast::BourneParameterExpansion as B;
        match expansion.bourne() {
            Some(B::Access { reference }) => self.parameter(reference, Operation::None, quoted),
            // The parser stops looking inside these at nine levels, and does not say so.
            Some(B::Operation { .. })
                if expansion.raw_body.slice(self.0).matches("${").nth(6).is_some() =>
            {
                self.unknown(expansion.span)
            }
            Some(B::Operation { reference, operator, operand_word_ast, .. }) => {
                self.operation(reference, operator, operand_word_ast.as_deref(), quoted)
            }
            _ => self.unknown(expansion.span),
        }
    }

    fn operation(
        self,
        reference: &ast::VarRef,
        operator: &ast::ParameterOp,
        operand: Option<&ast::Word>,
        quoted: bool,
    ) -> Part {
        use ast::ParameterOp as O;
        let operand = operand.map(|word| self.word(word)).unwrap_or_default();
        let trim = |pattern, from_end, longest| Operation::Trim {
            pattern: self.pattern(pattern),
            from_end,
            longest,
        };
        let operation = match operator {
            O::UseDefault | O::AssignDefault => Operation::Default(operand),
            O::UseReplacement => Operation::Alternative(operand),
            O::Error => Operation::None,
            O::RemovePrefixShort { pattern } => trim(pattern, false, false),
            O::RemovePrefixLong { pattern } => trim(pattern, false, true),
            O::RemoveSuffixShort { pattern } => trim(pattern, true, false),
            O::RemoveSuffixLong { pattern } => trim(pattern, true, true),
            O::ReplaceFirst { pattern, replacement_word_ast, .. }
            | O::ReplaceAll { pattern, replacement_word_ast, .. } => Operation::Replace {
                pattern: self.pattern(pattern),
                with: self.word(replacement_word_ast),
                times: if matches!(operator, O::ReplaceAll { .. }) { usize::MAX } else { 1 },
            },
            _ => return Part::Unknown(operand),
        };
        self.parameter(reference, operation, quoted)
    }

    fn parameter(self, reference: &ast::VarRef, operation: Operation, quoted: bool) -> Part {
        let index = match &reference.subscript {
            None => Index::At(0),
            Some(subscript) if subscript.is_array_selector() => Index::All,
            Some(subscript) => match subscript.text.slice(self.0).parse() {
                Ok(position) => Index::At(position),
                Err(_) => return self.unknown(reference.span),
            },
        };
        let parameter = Parameter { name: reference.name.to_string(), index, operation };
        Part::Parameter { parameter: Arc::new(parameter), quoted }
    }

    /// The parser gives up on sums inside sums without saying so.
    fn sum(self, text: &ast::SourceText, word: &ast::Word) -> Part {
        if text.slice(self.0).contains("$((") {
            self.unknown(text.span())
        } else {
            Part::Unknown(self.word(word))
        }
    }

    /// An expansion that is not followed. One that may hold a command is marked as unread.
    fn unknown(self, span: ast::Span) -> Part {
        let text = self.0.get(span.start.offset()..span.end.offset()).unwrap_or_default();
        let hides_command = text.contains('`') || text.replace("$((", "").contains("$(");
        let unread =
            || Part::Output { script: Arc::new(vec![Node::Unread(Unread::TooDeep)]), quoted: true };
        Part::Unknown(hides_command.then(unread).into_iter().collect())
    }

    pub(super) fn pattern(self, pattern: &ast::Pattern) -> Word {
        use ast::PatternPart as P;
        let mut parts = Vec::new();
        for node in &pattern.parts {
            match &node.kind {
                P::Literal(text) => parts.push(Part::Quoted(text.as_str(self.0, node.span).into())),
                P::AnyString => parts.push(Part::Bare("*".to_owned())),
                P::AnyChar => parts.push(Part::Bare("?".to_owned())),
                P::CharClass(class) => parts.push(Part::Bare(class.slice(self.0).to_owned())),
                P::Word(word) => parts.extend(self.word(word)),
                P::Group { .. } => parts.push(self.unknown(node.span)),
            }
        }
        parts
    }

    pub(super) fn heredoc(self, body: &ast::HeredocBody) -> Word {
        use ast::HeredocBodyPart as P;
        let part = |node: &ast::HeredocBodyPartNode| match &node.kind {
            P::Literal(text) => {
                let text = text.as_str(self.0, node.span);
                self.set_aside(text, MARK).unwrap_or_else(|| Part::Quoted(text.into()))
            }
            P::Variable(name) => variable(name, true),
            P::CommandSubstitution { body, .. } => {
                Part::Output { script: Arc::new(self.sequence(body)), quoted: true }
            }
            P::ArithmeticExpansion { expression, expression_word_ast, .. } => {
                self.sum(expression, expression_word_ast)
            }
            P::Parameter(expansion) => self.expansion(expansion, true),
        };
        body.parts.iter().map(part).collect()
    }

    /// The shell words in a sum, which may hold commands.
    pub(super) fn arithmetic(self, sum: &ast::ArithmeticExprNode) -> Word {
        use ast::ArithmeticExpr as A;
        let (mut parts, mut pending) = (Vec::new(), vec![sum]);
        while let Some(node) = pending.pop() {
            match &node.kind {
                A::ShellWord(word) => parts.extend(self.word(word)),
                A::Indexed { index: inner, .. }
                | A::Parenthesized { expression: inner }
                | A::Unary { expr: inner, .. }
                | A::Postfix { expr: inner, .. }
                | A::Assignment { value: inner, .. } => pending.push(inner),
                A::Binary { left, right, .. } => pending.extend([&**left, right]),
                A::Conditional { condition, then_expr, else_expr } => {
                    pending.extend([&**condition, then_expr, else_expr])
                }
                A::Number(_) | A::Variable(_) => {}
            }
        }
        parts
    }
}

pub(super) fn variable(name: &str, quoted: bool) -> Part {
    let parameter =
        Parameter { name: name.to_owned(), index: Index::At(0), operation: Operation::None };
    Part::Parameter { parameter: Arc::new(parameter), quoted }
}
