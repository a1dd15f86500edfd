//! From ADC counts to weather.

use micromath::F32Ext;

pub type Window = heapless::HistoryBuf<Reading, 32>;

#[derive(Clone, Copy)]
pub struct Reading {
    celsius: f32,
    humidity: f32,
}

impl Reading {
    pub fn from_adc([thermistor, hygrometer]: [u16; 2]) -> Self {
        let resistance = f32::from(thermistor) / (4096.0 - f32::from(thermistor));
        Self {
            celsius: 1.0 / (F32Ext::ln(resistance) / 3950.0 + 1.0 / 298.15) - 273.15,
            humidity: f32::from(hygrometer) / 4096.0,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Summary {
    pub celsius: f32,
    pub dew_point: f32,
    pub rain_tips: u16,
}

impl Summary {
    pub fn of(window: &Window, rain_tips: u16) -> Self {
        let count = window.len() as f32;
        let celsius = window.iter().map(|reading| reading.celsius).sum::<f32>() / count;
        let humidity = window.iter().map(|reading| reading.humidity).sum::<f32>() / count;
        // The Magnus formula.
        let gamma = F32Ext::ln(humidity) + 17.62 * celsius / (243.12 + celsius);
        let dew_point = 243.12 * gamma / (17.62 - gamma);
        Self {
            celsius,
            dew_point,
            rain_tips,
        }
    }
}
