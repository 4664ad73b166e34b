//! Where each family keeps the parts of the one network.

use std::path::Path;

use rayon::prelude::*;
use wadai_kernels::Panels;

use crate::config::{Config, Family};
use crate::layers::{FeedForward, Linear, Norm};
use crate::network::{Block, Network, Positions};
use crate::rotary::Rotary;
use crate::weights::Weights;
use crate::{Error, Result};

pub(crate) fn network(folder: &Path) -> Result<Network> {
    let (config, weights) = (Config::read(folder)?, Weights::open(folder)?);
    let loader = Loader { config: &config, weights };
    let (embeddings, norm, one_layer_more) = match config.family {
        Family::Gpt2 => ("wte", "ln_f", format!("h.{}.ln_1.weight", config.layers)),
        Family::Llama(_) => {
            ("embed_tokens", "norm", format!("layers.{}.input_layernorm.weight", config.layers))
        }
    };
    if loader.weights.has(&one_layer_more) {
        let cause = format!("the weights have more layers than the {} of config.json", config.layers);
        return Err(Error::file(folder, cause));
    }
    // The last layer first: it shows cheaply that there are as many as the config says.
    let last = loader.block(config.layers - 1)?;
    let (embeddings, blocks) = rayon::join(
        || loader.table(embeddings),
        || Vec::from_par_iter((0..config.layers - 1).into_par_iter().map(|layer| loader.block(layer))),
    );
    Ok(Network {
        embeddings: embeddings?,
        blocks: blocks.into_iter().chain([Ok(last)]).collect::<Result<_>>()?,
        positions: loader.positions()?,
        norm: loader.norm(norm)?,
        output: (!config.tied).then(|| loader.table("lm_head")).transpose()?,
        heads: config.heads,
        context_length: config.context_length,
    })
}

struct Loader<'a> {
    config: &'a Config,
    weights: Weights,
}

impl Loader<'_> {
    fn block(&self, layer: usize) -> Result<Block> {
        match self.config.family {
            Family::Gpt2 => self.gpt2_block(|part| format!("h.{layer}.{part}")),
            Family::Llama(_) => self.llama_block(|part| format!("layers.{layer}.{part}")),
        }
    }

    fn gpt2_block(&self, name: impl Fn(&str) -> String) -> Result<Block> {
        let &Config { width, inner, activation, .. } = self.config;
        let linear = |part, inputs, outputs| -> Result<_> {
            let weights = Panels::by_input(&self.weight(&name(part), &[inputs, outputs])?, inputs);
            Ok(Linear { weights, bias: self.bias(&name(part), outputs)? })
        };
        Ok(Block {
            norm: self.norm(&name("ln_1"))?,
            projection: linear("attn.c_attn", width, 3 * width)?,
            output: linear("attn.c_proj", width, width)?,
            feed_forward: FeedForward {
                norm: self.norm(&name("ln_2"))?,
                activated: linear("mlp.c_fc", width, inner)?,
                activation,
                gated: None,
                output: linear("mlp.c_proj", inner, width)?,
            },
        })
    }

    fn llama_block(&self, name: impl Fn(&str) -> String) -> Result<Block> {
        let &Config { width, inner, activation, heads, .. } = self.config;
        let (queries, keys) = (heads.query_width(), heads.entry_width() / 2);
        // Several layers that read the same inputs become one.
        let linear = |inputs, parts: &[(&str, usize)]| -> Result<_> {
            let (mut weights, mut bias) = (Vec::new(), Vec::new());
            for &(part, outputs) in parts {
                weights.append(&mut self.weight(&name(part), &[outputs, inputs])?);
                bias.append(&mut self.bias(&name(part), outputs)?);
            }
            Ok(Linear { weights: Panels::by_output(&weights, inputs), bias })
        };
        let projections =
            [("self_attn.q_proj", queries), ("self_attn.k_proj", keys), ("self_attn.v_proj", keys)];
        Ok(Block {
            norm: self.norm(&name("input_layernorm"))?,
            projection: linear(width, &projections)?,
            output: linear(queries, &[("self_attn.o_proj", width)])?,
            feed_forward: FeedForward {
                norm: self.norm(&name("post_attention_layernorm"))?,
                activated: linear(width, &[("mlp.gate_proj", inner)])?,
                activation,
                gated: Some(linear(width, &[("mlp.up_proj", inner)])?),
                output: linear(inner, &[("mlp.down_proj", width)])?,
            },
        })
    }

    fn positions(&self) -> Result<Positions> {
        let &Config { context_length, width, heads, .. } = self.config;
        Ok(match &self.config.family {
            Family::Gpt2 => Positions::Learnt(self.weight("wpe", &[context_length, width])?),
            Family::Llama(rope) => Positions::Rotary(Rotary::new(rope, heads.width)),
        })
    }

    fn table(&self, name: &str) -> Result<Panels> {
        let &Config { vocabulary, width, .. } = self.config;
        Ok(Panels::by_output(&self.weight(name, &[vocabulary, width])?, width))
    }

    fn norm(&self, name: &str) -> Result<Norm> {
        let &Config { width, epsilon, .. } = self.config;
        let bias = matches!(self.config.family, Family::Gpt2).then(|| self.bias(name, width));
        Ok(Norm { scale: self.weight(name, &[width])?, bias: bias.transpose()?, epsilon })
    }

    fn weight(&self, layer: &str, shape: &[usize]) -> Result<Vec<f32>> {
        self.weights.read(&format!("{layer}.weight"), shape)
    }

    /// GPT-2 has them all. In the Llama family, a layer has a bias if the file does.
    fn bias(&self, layer: &str, outputs: usize) -> Result<Vec<f32>> {
        let name = format!("{layer}.bias");
        match matches!(self.config.family, Family::Gpt2) || self.weights.has(&name) {
            true => self.weights.read(&name, &[outputs]),
            false => Ok(vec![0.; outputs]),
        }
    }
}
