use accel::{Dtype, Isolation, Options, Requirements, System};

fn main() -> accel::Result<()> {
    accel::helper_main();
    let system = System::discover_with(&Options::new().isolation(Isolation::Process))?;
    let device = system.select(&Requirements::new().dtype(Dtype::Bf16))?;
    println!("{} {}", device.id(), device.properties().name);
    Ok(())
}
