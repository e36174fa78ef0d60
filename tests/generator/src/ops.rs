//! Builders, getters and setters.

use crate::*;
use mlir_bridge::dialect::arith::FastMathFlags;
use mlir_bridge::melior::ir::Module;
use mlir_bridge::{
    Builder, Constant, Element, Elements, Error, Shaped, edit, find_all, parse, verify,
};

fn fixed(context: &Context) -> FixedType<'_> {
    FixedType::new(context, Element::I8.r#type(context), 4, Rounding::Down).unwrap()
}

#[test]
fn attributes_have_types_and_defaults() {
    let context = context();
    let location = Location::unknown(&context);
    let mut module = Module::new(location);
    Builder::at_end(module.body(), location).insert(keep(fixed(&context)));
    let table = Constant::from_numbers(Shaped::new(Element::F32, &[2]), [1.5, 2.5]);
    let table = Elements::sparse(&context, &[2, 2], &[&[0, 1], &[1, 0]], &table).unwrap();

    edit(&mut module, |editor| {
        let op = find_all::<StoreOp>(editor.module())[0];
        assert_eq!(
            (op.kind(), op.rounding(), op.retries()),
            (fixed(&context), Rounding::ToEven, 7)
        );
        assert_eq!((op.layout(), op.labels(), op.mask(), op.checked()), (None, None, None, false));
        op.set_rounding(editor, Rounding::Down);
        op.set_retries(editor, u16::MAX);
        op.set_fastmath(editor, FastMathFlags::NNAN | FastMathFlags::NSZ);
        op.set_labels(editor, &["a", "b"][..]);
        op.set_mask(editor, &[true, false][..]);
        op.set_table(editor, table);
        op.set_checked(editor, true);
        Ok(())
    })
    .unwrap();

    let again = parse(&context, module.as_operation().to_string().as_bytes(), "").unwrap();
    let op = find_all::<StoreOp>(again.as_operation())[0];
    assert_eq!((op.rounding(), op.retries(), op.checked()), (Rounding::Down, u16::MAX, true));
    assert_eq!((op.labels(), op.mask()), (Some(vec!["a", "b"]), Some(&[true, false][..])));
    assert!(op.operation().to_string().contains("#arith.fastmath<nnan,nsz>"));
    let values: Vec<_> = op
        .table()
        .unwrap()
        .to_constant()
        .unwrap()
        .numbers()
        .map(|number| number.to_f64())
        .collect();
    assert_eq!(values, [0.0, 1.5, 2.5, 0.0]);
}

#[test]
fn an_attribute_of_the_wrong_kind_is_an_error() {
    let context = context();
    let (location, unit) = (Location::unknown(&context), Attribute::unit(&context));
    let built = keep(fixed(&context)).typed(unit).build(location);
    assert!(matches!(built, Err(Error::WrongKind { op: "lab.store", part: "typed" })));

    let mut module = Module::new(location);
    Builder::at_end(module.body(), location).insert(keep(fixed(&context)).retries(3));
    let outcome = edit(&mut module, |editor| {
        editor.set_attribute::<str>(
            find_all::<StoreOp>(editor.module())[0].operation(),
            "retries",
            Some("many"),
        );
        Ok(())
    });
    assert_eq!(
        outcome.unwrap_err().to_string(),
        "'lab.store' op cannot take that kind of attribute as its `retries`"
    );
    assert_eq!(find_all::<StoreOp>(module.as_operation())[0].retries(), 3);
}

#[test]
fn properties_are_built_read_and_set() {
    let context = context();
    let location = Location::unknown(&context);
    let mut module = Module::new(location);
    Builder::at_end(module.body(), location)
        .insert(configure(-3, "fast", &[4, 5], Permissions::WRITE).limit(9).eager(true));
    verify(&module).unwrap();
    edit(&mut module, |editor| {
        let op = find_all::<ConfigureOp>(editor.module())[0];
        assert_eq!(
            (op.depth(), op.label(), op.sizes(), op.access()),
            (-3, "fast", &[4, 5][..], Permissions::WRITE)
        );
        assert_eq!((op.eager(), op.safe(), op.limit()), (true, true, Some(9)));
        op.set_eager(editor, false);
        op.set_safe(editor, false);
        op.set_limit(editor, None);
        assert_eq!((op.eager(), op.safe(), op.limit(), op.depth()), (false, false, None, -3));
        Ok(())
    })
    .unwrap();
}

#[test]
fn segments_follow_their_groups() {
    let context = context();
    let location = Location::unknown(&context);
    let mut module = Module::new(location);
    edit(&mut module, |editor| {
        let b = editor.at_end(editor.body(), location);
        let [x, y, z] = [0, 1, 2].map(|value| b.index(value));
        let token = TokenType::new(&context).unwrap();
        let op = GatherOp::cast(b.insert(
            gather(&[x.r#type(); 2], x, &[y, z], &[&[z], &[], &[x, y]]).token(Type::from(token)),
        ))
        .unwrap();
        assert_eq!(
            (op.mask(), op.indices(), op.groups()),
            (None, vec![y, z], vec![vec![z], vec![], vec![x, y]])
        );
        assert_eq!((op.values().len(), op.token().unwrap().r#type()), (2, token.into()));

        op.set_mask(editor, z);
        op.set_indices(editor, &[]);
        op.set_groups(editor, &[&[y, y]]);
        Source::Gather(op).set_input(editor, y);
        assert_eq!(
            (Source::Gather(op).input(), op.mask(), op.indices(), op.groups()),
            (y, Some(z), vec![], vec![vec![y, y]])
        );
        assert!(Op::Gather(op).traits().contains(&"AttrSizedOperandSegments"));
        Ok(())
    })
    .unwrap();
    verify(&module).unwrap();
}

#[test]
fn successors_and_regions_may_be_variadic() {
    let context = context();
    let location = Location::unknown(&context);
    for (cases, verdict) in
        [(2, Ok(())), (1, Err("'lab.dispatch' op needs a case for each target".to_owned()))]
    {
        let module = Module::new(location);
        let (function, entry) = Builder::at_end(module.body(), location).function("f", &[]);
        let [one, other] = [(); 2].map(|()| entry.enter(function, 0, &[]));
        let op = DispatchOp::cast(entry.insert(dispatch(
            one.block(),
            &[other.block(), one.block()],
            cases,
        )))
        .unwrap();
        for end in [one, other] {
            end.insert(mlir_bridge::dialect::func::r#return(&[]));
        }
        assert_eq!(
            (op.fallback(), op.targets(), op.cases().len()),
            (one.block(), vec![other.block(), one.block()], cases)
        );
        assert_eq!(verify(&module).map_err(|error| error.to_string()), verdict);
    }
}
