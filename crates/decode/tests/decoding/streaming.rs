//! A search taken a step at a time.

use wadai_decode::{Method, Search, Settings};

use crate::models::*;

#[test]
fn settled_tokens_only_grow_and_begin_every_reply() {
    let seeds = Vec::from_iter(0..60);
    for method in METHODS {
        let (settings, prompts) =
            (Settings { no_repeat_ngram: Some(2), ..Settings::new(method, 14) }, seeded(&seeds));
        let (mut search, mut model) =
            (Search::new(&settings, SPECIAL, &prompts).unwrap(), Recurrent::new(&seeds));
        let mut shown = vec![Vec::new(); seeds.len()];
        while search.step(&mut model).unwrap() {
            for (prompt, shown) in shown.iter_mut().enumerate() {
                assert!(search.settled(prompt).starts_with(shown));
                *shown = search.settled(prompt).to_vec();
            }
        }
        let replies = search.finish();
        assert_eq!(replies, run(Recurrent::new(&seeds), &settings, &seeds));
        for (best, shown) in replies.iter().zip(&shown) {
            assert!(best.iter().all(|reply| reply.tokens.starts_with(shown)));
            assert!(method.width() > 2 || best[0].tokens == *shown);
        }
    }
}

#[test]
fn a_cancelled_prompt_is_cut_off_and_the_others_go_on() {
    let seeds = [1, 2, 3];
    for (method, steps) in METHODS.into_iter().flat_map(|method| [(method, 0), (method, 2)]) {
        let (settings, prompts) = (Settings { min_length: 4, ..Settings::new(method, 8) }, seeded(&seeds));
        let (mut search, mut model) =
            (Search::new(&settings, SPECIAL, &prompts).unwrap(), Recurrent::new(&seeds));
        assert!((0..steps).all(|_| search.step(&mut model).unwrap()));
        search.cancel(1);
        search.cancel(99);
        while search.step(&mut model).unwrap() {}
        assert!(!model.prompts_asked[steps..].concat().contains(&1));
        let (replies, whole) = (search.finish(), run(Recurrent::new(&seeds), &settings, &seeds));
        assert_eq!([&replies[0], &replies[2]], [&whole[0], &whole[2]]);
        assert!(!replies[1].is_empty());
        assert!(replies[1].iter().all(|reply| reply.tokens.len() == steps && !reply.ended));
    }
}

#[test]
fn the_replies_so_far_survive_a_broken_model() {
    let mut table = Table(|history| vec![('a', if history.len() < 2 { 1.0 } else { f32::NAN })]);
    let (settings, prompts) = (Settings::new(Method::Greedy, 8), seeded(&[0]));
    let mut search = Search::new(&settings, SPECIAL, &prompts).unwrap();
    assert_eq!([(); 3].map(|()| search.step(&mut table).is_ok()), [true, true, false]);
    assert_eq!(spell_all(&search.finish()[0]), ["aa"]);
}
