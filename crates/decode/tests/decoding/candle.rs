//! Rows to tensors, and tensors to logits.

use candle_core::{DType, Device, Tensor};
use wadai_decode::candle::Step;
use wadai_decode::{Logits, Row, TokenId};

#[test]
fn a_step_has_each_rows_parent_and_last_token() -> candle_core::Result<()> {
    let row = |parent, tokens| Row { prompt: 0, parent, tokens, bans: &[], boosts: &[] };
    assert!(Step::new(&[row(0, &[])], &Device::Cpu)?.tokens.is_none());

    let rows = [row(1, &[TokenId(4), TokenId(5)]), row(0, &[TokenId(6), TokenId(7)])];
    let step = Step::new(&rows, &Device::Cpu)?;
    assert_eq!(step.parents.to_vec1::<u32>()?, [1, 0]);
    assert_eq!(step.tokens.unwrap().to_vec1::<u32>()?, [5, 7]);
    Ok(())
}

#[test]
fn logits_come_from_any_type_and_layout_but_only_one_position() -> candle_core::Result<()> {
    let logits = Tensor::new(&[[0f32, 3.], [1., 4.], [2., f32::NEG_INFINITY]], &Device::Cpu)?.t()?;
    for tensor in [logits.clone(), logits.to_dtype(DType::BF16)?, logits.unsqueeze(1)?] {
        assert_eq!(Logits::try_from(&tensor)?, Logits::new(vec![0., 1., 2., 3., 4., f32::NEG_INFINITY], 3));
    }
    assert_eq!(Logits::try_from(&logits.get(0)?)?, Logits::new(vec![0., 1., 2.], 3));
    assert!(Logits::try_from(&logits.unsqueeze(0)?).unwrap_err().to_string().contains("[1, 2, 3]"));
    Ok(())
}
