//! The checks of the options that several studies have.

use crate::base::limits;
use crate::error::{Result, bail};

/// Returns `fight_count` if it is within the limits of a run.
pub fn check_fight_count(fight_count: u64) -> Result<u64> {
    if !(1..=limits::FIGHTS).contains(&fight_count) {
        bail!("the number of fights must be from 1 to {}, not {fight_count}", limits::FIGHTS);
    }
    Ok(fight_count)
}

pub fn check_alpha(alpha: f64) -> Result<()> {
    if !(alpha > 0.0 && alpha < 1.0) {
        bail!("alpha is {alpha}; it must be above 0 and below 1");
    }
    Ok(())
}
