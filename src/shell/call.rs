//! Makes a call of one simple command's words and redirections.

use brush_parser::ast::{self, CommandPrefixOrSuffixItem as Item, IoRedirect};

use super::{Call, words};

pub fn read_call(simple: &ast::SimpleCommand) -> Call {
    let mut call = Call::default();
    let mut typed = Vec::new();
    for item in simple.prefix.iter().flat_map(|prefix| &prefix.0) {
        read_item(item, &mut call, &mut typed);
    }
    let assigned = typed.len();
    typed.extend(simple.word_or_name.iter().map(|word| word.value.as_str()));
    for item in simple.suffix.iter().flat_map(|suffix| &suffix.0) {
        read_item(item, &mut call, &mut typed);
    }
    call.argv = typed.iter().map(|word| words::unquote(word)).collect();
    let (assignments, argv) = call.argv.split_at(assigned);
    call.assignments = assignments.iter().filter_map(|word| words::assignment(word)).collect();
    let kept = words::without_prefixes(argv, &mut call.assignments).len();
    call.argv.drain(..typed.len() - kept);
    call.text = typed.join(" ");
    call
}

fn read_item<'a>(item: &'a Item, call: &mut Call, typed: &mut Vec<&'a str>) {
    match item {
        Item::Word(word) | Item::AssignmentWord(_, word) => typed.push(&word.value),
        Item::IoRedirect(redirect) => add_redirect(call, redirect),
        Item::ProcessSubstitution(..) => {}
    }
}

pub fn add_redirect(call: &mut Call, redirect: &IoRedirect) {
    use ast::{IoFileRedirectKind as Kind, IoFileRedirectTarget::Filename};
    match redirect {
        IoRedirect::File(_, Kind::Read, Filename(file)) => call.input_file = Some(words::unquote(&file.value)),
        IoRedirect::File(_, _, Filename(file)) | IoRedirect::OutputAndError(file, _) => {
            call.appends |=
                matches!(redirect, IoRedirect::File(_, Kind::Append, _) | IoRedirect::OutputAndError(_, true));
            call.redirects.push(words::unquote(&file.value));
        }
        IoRedirect::File(..) => {}
        IoRedirect::HereDocument(_, document) => {
            let text = &document.doc.value;
            call.has_outer_status |=
                document.requires_expansion && text.matches("$?").count() > text.matches("\\$?").count();
            call.input = Some(text.clone());
        }
        IoRedirect::HereString(_, word) => call.input = Some(words::unquote(&word.value)),
    }
}
