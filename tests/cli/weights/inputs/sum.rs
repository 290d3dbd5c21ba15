#[no_mangle]
pub fn sum(numbers: &[u32]) -> u32 {
    let mut total = 0u32;
    for &number in numbers {
        if number > 9 {
            total ^= number;
        } else {
            total += number;
        }
    }
    total
}
