//! Bad settings and broken models.

use wadai_decode::{
    BeamSearch, Effects, History, Logits, Method, Model, Prompt, Row, RowByRow, Sampling, SearchError,
    Settings, SettingsError, TokenId, search,
};

use crate::models::*;

/// Gives one answer, whatever it is asked.
struct Fixed(Result<Logits, &'static str>);

impl Model for Fixed {
    type Error = &'static str;

    fn logits(&mut self, _: &[Row<'_>]) -> Result<Logits, Self::Error> {
        self.0.clone()
    }
}

fn failure(answer: Result<Logits, &'static str>, settings: &Settings) -> SearchError<&'static str> {
    search(&mut Fixed(answer), settings, SPECIAL, &seeded(&[0, 0])).unwrap_err()
}

#[test]
fn invalid_settings_are_refused_before_the_first_step() {
    let greedy = Settings::new(Method::Greedy, 5);
    let beams = |beam| Settings::new(Method::Beam(beam), 5);
    let sample = |sampling| Settings::new(Method::Sample(sampling), 5);
    for (settings, error) in [
        (Settings::new(Method::beam(0), 5), SettingsError::BeamWidth(0)),
        (Settings::new(Method::beam(1025), 5), SettingsError::BeamWidth(1025)),
        (Settings::new(beam(2, 0, 1.0), 5), SettingsError::NBest { n_best: 0, width: 2 }),
        (Settings::new(beam(2, 3, 1.0), 5), SettingsError::NBest { n_best: 3, width: 2 }),
        (Settings::new(beam(2, 1, -9.0), 5), SettingsError::LengthPenalty(-9.0)),
        (Settings::new(Method::top_k(0), 5), SettingsError::ZeroK),
        (Settings { max_length: 0, ..greedy }, SettingsError::ZeroMaxLength),
        (Settings { min_length: 6, ..greedy }, SettingsError::MinAboveMax { min: 6, max: 5 }),
        (Settings { no_repeat_ngram: Some(0), ..greedy }, SettingsError::ZeroNgram),
        (Settings { no_context_ngram: Some(0), ..greedy }, SettingsError::ZeroContextNgram),
        (Settings { repetition_penalty: 0.0, ..greedy }, SettingsError::RepetitionPenalty(0.0)),
        (beams(BeamSearch { groups: 0, ..DIVERSE }), SettingsError::Groups { groups: 0, width: 4 }),
        (beams(BeamSearch { groups: 3, ..DIVERSE }), SettingsError::Groups { groups: 3, width: 4 }),
        (beams(BeamSearch { diversity: -1.0, ..DIVERSE }), SettingsError::Diversity(-1.0)),
        (sample(Sampling { temperature: 0.0, ..NUCLEUS }), SettingsError::Temperature(0.0)),
        (sample(Sampling { top_p: 0.0, ..NUCLEUS }), SettingsError::TopP(0.0)),
        (sample(Sampling { min_p: 1.5, ..NUCLEUS }), SettingsError::MinP(1.5)),
        (sample(Sampling { samples: 0, ..NUCLEUS }), SettingsError::Samples(0)),
    ] {
        assert_eq!(failure(Err("asked"), &settings), SearchError::Settings(error));
    }
    assert!(Settings::new(beam(2, 1, f32::NAN), 5).validate().is_err());
}

#[test]
fn a_models_error_and_a_wrong_shape_are_reported() {
    let settings = Settings::new(Method::Greedy, 5);
    assert_eq!(failure(Err("broken"), &settings), SearchError::Model("broken"));
    for (values, width) in [(3, 3), (7, 3), (9, 3), (0, 0)] {
        let answer = Logits::new(vec![0.0; values], width);
        assert_eq!(failure(Ok(answer), &settings), SearchError::Shape { step: 0, rows: 2 });
    }
}

#[test]
fn one_broken_logit_anywhere_is_reported() {
    for method in METHODS {
        for (broken, others) in [(f32::NAN, 0.0), (-f32::NAN, f32::NEG_INFINITY), (f32::INFINITY, 0.0)] {
            for position in 0..70 {
                let mut values = [[0.0; 70], [others; 70]];
                values[1][position] = broken;
                let error = failure(Ok(Logits::new(values.concat(), 70)), &Settings::new(method, 5));
                assert_eq!(error, SearchError::NotFinite { step: 0, prompt: 1 });
            }
        }
    }
}

#[test]
fn a_boost_that_is_not_finite_is_reported() {
    let broken = |history: History<'_>, next: &mut Effects| {
        next.boost(TokenId(2), 1.0 / (1.0 - history.reply.len() as f32))
    };
    let prompts = [Prompt::default(), Prompt { constraints: vec![&broken], ..Prompt::default() }];
    let result =
        search(&mut Table(|_| vec![('a', 1.0)]), &Settings::new(Method::Greedy, 5), SPECIAL, &prompts);
    assert_eq!(result, Err(SearchError::Boost { step: 1, prompt: 1 }));
}

#[test]
fn a_row_by_row_model_reports_missing_states_and_uneven_rows() {
    for widths in [vec![3], vec![3, 2, 4]] {
        let mut model =
            RowByRow::new(widths, |width: &mut usize, _: &Row<'_>| Ok::<_, ()>(vec![0.0; *width]));
        let result = search(&mut model, &Settings::new(Method::Greedy, 5), SPECIAL, &seeded(&[0; 3]));
        assert_eq!(result, Err(SearchError::Shape { step: 0, rows: 3 }));
    }
}

#[test]
fn settings_are_read_and_written_as_json() {
    let read = |json: &str| serde_json::from_str::<Settings>(json);
    let top_k = read(r#"{"method": {"sample": {"top_k": 10}}, "max_length": 32}"#).unwrap();
    assert_eq!(top_k, Settings::new(Method::top_k(10), 32));
    assert!(read(r#"{"method": {"sample": {"top_k": 10, "width": 5}}, "max_length": 32}"#).is_err());
    let beam = read(r#"{"method": {"beam": {"width": 3}}, "max_length": 32}"#).unwrap();
    assert_eq!(beam, Settings::new(Method::beam(3), 32));
    for method in METHODS {
        let settings = Settings { min_length: 1, no_repeat_ngram: Some(2), ..Settings::new(method, 9) };
        assert_eq!(read(&serde_json::to_string(&settings).unwrap()).unwrap(), settings);
    }
}
