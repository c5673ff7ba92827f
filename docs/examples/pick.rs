use accel::{Dtype, Requirements, System};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let system = System::shared()?;
    let needs = Requirements::new()
        .architectures("7.5;8.6;9.0+PTX")
        .min_memory(12 << 30);
    let selection = system.selection(&needs)?;
    let best = selection.best().ok_or("no device fits")?;
    println!("{best} in {}", best.choose_dtype(Dtype::Bf16)?);
    for c in selection.candidates() {
        println!("  {} {}: {}", c.name, c.code, c.message);
    }
    Ok(())
}
