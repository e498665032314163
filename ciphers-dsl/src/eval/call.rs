//! Calls: of functions, which are inlined, and of types, which convert.

use transom_ir::OriginId;

use super::expr::Target;
use super::{Evaluator, natives};
use crate::build::{Conversion, Stage, Type, Value};
use crate::module::ItemId;
use crate::problem::{At, Result, error, quoted};
use crate::syntax::{Argument, Expr, Function, ItemKind, Passing, Role, Span};

/// What a caller must know of a parameter.
#[derive(Clone, Copy)]
pub(super) struct Formal<'a> {
    pub name: &'a str,
    pub mutable: bool,
    pub optional: bool,
}

/// For each parameter, its argument if there is one.
pub(super) type Actuals = Vec<Option<(Value, Span)>>;

/// A `mut` argument: its position, where it came from, and the type that it must keep.
pub(super) type Loan = (usize, Target, Type);

/// Puts the arguments in the order of the parameters.
pub(super) fn arrange<'m>(
    callee: &str,
    formals: &[Formal<'_>],
    arguments: &'m [Argument],
) -> Result<Vec<Option<&'m Argument>>> {
    let names = || formals.iter().map(|formal| formal.name);
    let takes = || match formals {
        [] => format!("`{callee}` takes no arguments"),
        _ => format!("`{callee}` takes {}", quoted(names())),
    };
    let mut arranged = vec![None; formals.len()];
    for (position, argument) in arguments.iter().enumerate() {
        let span = argument.value.span;
        let position = match &argument.name {
            None if position >= formals.len() => {
                return Err(error("too many arguments").note(takes()).at(span));
            }
            None => position,
            Some(name) => (names().position(|own| own == name.text)).ok_or_else(|| {
                error(format!("there is no parameter `{}`", name.text))
                    .note(takes())
                    .at(name.span)
            })?,
        };
        let Formal { name, mutable, .. } = formals[position];
        if arranged[position].replace(argument).is_some() {
            return Err(error(format!("`{name}` is given twice")).at(span));
        }
        match (mutable, argument.mutable) {
            (true, false) => {
                return Err(error(format!("`{callee}` changes `{name}`"))
                    .help("write `mut` before the argument")
                    .at(span));
            }
            (false, true) => {
                return Err(error(format!("`{callee}` does not change `{name}`"))
                    .help("remove `mut`")
                    .at(span));
            }
            _ => {}
        }
    }
    match formals
        .iter()
        .zip(&arranged)
        .find(|(formal, argument)| !formal.optional && argument.is_none())
    {
        Some((formal, _)) => {
            Err(error(format!("the argument `{}` is missing", formal.name)).note(takes()))
        }
        None => Ok(arranged),
    }
}

impl<'m> Evaluator<'m> {
    pub(super) fn call(
        &mut self,
        callee: &'m Expr,
        arguments: &'m [Argument],
        span: Span,
    ) -> Result<Value> {
        if let Some(name) = callee.name().filter(|name| self.local(name).is_none()) {
            match self
                .module
                .find(name, span)
                .map(|item| (item, &self.module.items[item].kind))
            {
                Some((item, ItemKind::Function(function))) if function.role != Role::Cipher => {
                    return self.call_function(item, function, arguments, span);
                }
                Some((_, ItemKind::Const { .. })) => {}
                Some(_) => {
                    return Err(error(format!("`{name}` cannot be called"))
                        .help("a test runs a cipher with `keystream` or `take`, and calls the circuit that an instance is made from"));
                }
                None if natives::is_function(name) => {
                    return self.call_native(name, arguments, span);
                }
                None => {}
            }
        }
        let domain = match self.expr(callee)? {
            Value::Type(Type::Scalar(domain)) => domain,
            other => {
                return Err(other
                    .mismatch("a function or a scalar type")
                    .at(callee.span));
            }
        };
        let formal = Formal {
            name: "value",
            mutable: false,
            optional: false,
        };
        arrange(self.module.text(callee.span), &[formal], arguments)?;
        let value = self.expr(&arguments[0].value)?;
        self.build(span, |builder| {
            builder.convert(&value, domain, Conversion::Explicit)
        })
    }

    /// Evaluates the arguments. The `mut` ones come last and leave their variables, so that an array
    /// can be changed in place.
    pub(super) fn actuals(
        &mut self,
        arguments: &[Option<&'m Argument>],
    ) -> Result<(Actuals, Vec<Loan>)> {
        let mut actuals = vec![None; arguments.len()];
        let mut given: Vec<_> = arguments
            .iter()
            .enumerate()
            .filter_map(|(position, argument)| Some((position, (*argument)?)))
            .collect();
        given.sort_by_key(|(_, argument)| argument.value.span.start);
        let mut targets = Vec::new();
        for (position, argument) in given {
            if argument.mutable {
                targets.push((position, self.target(&argument.value)?));
            } else {
                actuals[position] = Some((self.expr(&argument.value)?, argument.value.span));
            }
        }
        let mut loans = Vec::new();
        for (position, target) in targets {
            let value = self.read_target(&target)?;
            if target.subscripts.is_empty() {
                self.variable(target.variable).value = Value::Nothing;
            }
            let (ty, span) = (value.ty().at(target.span)?, target.span);
            actuals[position] = Some((value, span));
            loans.push((position, target, ty));
        }
        Ok((actuals, loans))
    }

    pub(super) fn repay(&mut self, (_, target, ty): &Loan, value: Value) -> Result<()> {
        let value = self.build(target.span, move |builder| builder.coerce(&value, ty))?;
        if target.subscripts.is_empty() {
            self.variable(target.variable).value = value;
            return Ok(());
        }
        self.write_target(target, value)
    }

    fn call_function(
        &mut self,
        item: ItemId,
        function: &'m Function,
        arguments: &'m [Argument],
        span: Span,
    ) -> Result<Value> {
        let formals = function.parameters.iter().map(|parameter| Formal {
            name: &parameter.name.text,
            mutable: matches!(parameter.passing, Passing::Mut),
            optional: parameter.default.is_some(),
        });
        let arguments = arrange(
            &self.module.items[item].name.text,
            &formals.collect::<Vec<_>>(),
            arguments,
        )?;
        let (actuals, loans) = self.actuals(&arguments)?;
        let (item, caller) = if actuals.iter().flatten().any(|(value, _)| value.is_secret()) {
            (
                self.implementation(item)?,
                self.build(span, |builder| Ok(builder.origin()))?,
            )
        } else {
            (item, OriginId::UNKNOWN)
        };
        let lent: Vec<_> = loans.iter().map(|(position, ..)| *position).collect();
        let (result, returned) = self.in_frame(item, Some(span), caller, |this| {
            this.frame().lent.clone_from(&lent);
            Ok((this.run_function(actuals)?, this.take(&lent)?))
        })?;
        loans
            .iter()
            .zip(returned)
            .try_for_each(|(loan, value)| self.repay(loan, value))?;
        Ok(result)
    }

    pub(super) fn function(&mut self) -> Result<(&'m Function, Span)> {
        let item = &self.module.items[self.frame().item];
        Ok((
            item.function()
                .ok_or_else(|| error("this is not a function"))?,
            item.name.span,
        ))
    }

    /// Declares the parameters. Constants come first, since the types of the others may use them.
    pub(super) fn declare_parameters(
        &mut self,
        actuals: Actuals,
        mut bind_missing: impl FnMut(&mut Self, usize) -> Result<Value>,
    ) -> Result<()> {
        let parameters = &self.function()?.0.parameters;
        let mut spans = Vec::new();
        for (parameter, actual) in parameters.iter().zip(actuals) {
            spans.push(actual.as_ref().map(|(_, span)| *span));
            self.declare(
                &parameter.name,
                actual.map(|(value, _)| value).unwrap_or_default(),
                None,
            );
        }
        let mut order: Vec<_> = (0..parameters.len()).collect();
        order.sort_by_key(|&position| !matches!(parameters[position].passing, Passing::Const));
        for position in order {
            let parameter = &parameters[position];
            let span = spans[position].unwrap_or(parameter.name.span);
            let value = match (spans[position], &parameter.default) {
                (Some(_), _) => Ok(self.variable(position).value.clone()),
                (None, Some(default)) => self.expr(default),
                (None, None) => bind_missing(self, position),
            };
            let binding = value
                .and_then(|value| self.bind(value, parameter.ty.as_ref(), span))
                .map_err(|problem| match problem.severity {
                    crate::problem::Severity::Reported if self.problems.is_empty() => error(
                        "this parameter's type or default needs a parameter that has no value yet",
                    ),
                    _ => problem,
                });
            let binding = binding.at(span)?;
            if matches!(parameter.passing, Passing::Const) && binding.value.stage() != Stage::Const
            {
                let problem = error(format!(
                    "`{}` must be known at compile time",
                    parameter.name.text
                ));
                return Err(binding.value.blame(problem).at(span));
            }
            *self.variable(position) = binding;
        }
        Ok(())
    }

    /// Runs the current frame's function.
    pub(super) fn run_function(&mut self, actuals: Actuals) -> Result<Value> {
        self.declare_parameters(actuals, |_, _| Err(error("an argument is missing")))?;
        self.run_body()
    }

    pub(super) fn run_body(&mut self) -> Result<Value> {
        let (function, span) = self.function()?;
        self.frame().result_type = function.result.as_ref().map(|ty| self.ty(ty)).transpose()?;
        self.body(&function.body, span)
    }
}
