//! Data made of 64-bit words, some of which are addresses.

use cranelift_module::{DataDescription, DataId, FuncId, Module};

use crate::Fallible;

#[derive(Clone, Copy)]
pub enum Word {
    Number(u64),
    Function(FuncId),
    /// The address at a byte offset in a data object.
    Data(DataId, usize),
}

pub const NULL: Word = Word::Number(0);

impl Word {
    /// The address that lies `bytes` after this one.
    pub fn plus(self, bytes: usize) -> Word {
        match self {
            Word::Data(id, offset) => Word::Data(id, offset + bytes),
            _ => unreachable!("only data has offsets"),
        }
    }
}

impl Default for Word {
    fn default() -> Word {
        NULL
    }
}

impl From<bool> for Word {
    fn from(flag: bool) -> Word {
        Word::Number(flag.into())
    }
}

impl From<u32> for Word {
    fn from(number: u32) -> Word {
        Word::Number(number.into())
    }
}

impl From<usize> for Word {
    fn from(number: usize) -> Word {
        Word::Number(number as u64)
    }
}

pub struct Image {
    id: DataId,
    words: Vec<Word>,
}

impl Image {
    pub fn new(id: DataId) -> Image {
        Image { id, words: Vec::new() }
    }

    /// Appends the words, and gives their address.
    pub fn push(&mut self, words: impl IntoIterator<Item = Word>) -> Word {
        let address = Word::Data(self.id, 8 * self.words.len());
        self.words.extend(words);
        address
    }

    pub fn define(self, module: &mut impl Module) -> Fallible<()> {
        let mut data = DataDescription::new();
        let number = |word: &Word| if let Word::Number(number) = *word { number } else { 0 };
        data.define(self.words.iter().flat_map(|word| number(word).to_le_bytes()).collect());
        data.set_align(8);
        for (offset, word) in (0..).step_by(8).zip(self.words) {
            match word {
                Word::Number(_) => {}
                Word::Function(id) => {
                    let function = module.declare_func_in_data(id, &mut data);
                    data.write_function_addr(offset, function);
                }
                Word::Data(id, bytes) => {
                    let target = module.declare_data_in_data(id, &mut data);
                    data.write_data_addr(offset, target, bytes as i64);
                }
            }
        }
        Ok(module.define_data(self.id, &data)?)
    }
}
