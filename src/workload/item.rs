//! One spelling for each item.
//!
//! Filters hash these spellings, so a change to any of them needs a new [`ItemKind::NORMALISATION`].

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use serde::{Deserialize, Serialize};

/// What a list holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum ItemKind {
    /// IPv4 and IPv6 addresses
    #[default]
    #[value(aliases = ["ips", "address", "addresses"])]
    Ip,
    /// Domain names, in any case, in Unicode or Punycode
    #[value(alias = "domains")]
    Domain,
    /// Hexadecimal digests, from MD5 to SHA-512
    #[value(alias = "hashes")]
    Hash,
    /// Any text, compared exactly
    Text,
}

/// What one cell holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Entry {
    Item(String),
    /// An address that came with a port.
    Endpoint(String),
    Range(AddressRange),
}

/// Two or more consecutive addresses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct AddressRange {
    first: u128,
    last: u128,
}

impl AddressRange {
    pub fn count(self) -> u128 {
        (self.last - self.first).saturating_add(1)
    }

    pub fn items(self) -> impl Iterator<Item = String> {
        (self.first..=self.last).map(spell_address)
    }
}

impl ItemKind {
    /// The version of the spellings, which a job records.
    pub(crate) const NORMALISATION: u32 = 1;

    /// Sorts addresses by value, and all else by code point.
    pub fn sort(self, items: &mut [String]) {
        match self {
            Self::Ip => items.sort_by_cached_key(|item| item.parse::<IpAddr>().ok()),
            _ => items.sort_unstable(),
        }
    }

    pub(super) fn parse(self, cell: &str) -> Option<Entry> {
        match self {
            Self::Ip => address_entry(&refang(self.without_comment(cell))),
            Self::Domain => domain(&refang(self.without_comment(cell))).map(Entry::Item),
            Self::Hash => digest(self.without_comment(cell)).map(Entry::Item),
            Self::Text => (!cell.is_empty()).then(|| Entry::Item(cell.to_owned())),
        }
    }

    /// Cuts a comment that touches the item. `a;b` with two items is two columns, and stays whole.
    fn without_comment(self, cell: &str) -> &str {
        let cell = cell.split('#').next().unwrap_or_default();
        let mut pieces = cell.split(';');
        let first = pieces.next().unwrap_or_default();
        if pieces.any(|piece| self.parse(piece).is_some()) {
            return cell;
        }
        first.trim().trim_matches('\'')
    }

    pub(super) fn noun(self) -> &'static str {
        match self {
            Self::Ip => "an IP address",
            Self::Domain => "a domain name",
            Self::Hash => "a hexadecimal hash",
            Self::Text => "an item",
        }
    }
}

impl fmt::Display for ItemKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Ip => "ip",
            Self::Domain => "domain",
            Self::Hash => "hash",
            Self::Text => "text",
        })
    }
}

/// Undoes the disguises that keep an indicator from becoming a link.
fn refang(text: &str) -> String {
    const DOTS: [&str; 7] = ["[.]", "(.)", "{.}", "[dot]", "(dot)", "{dot}", "\\."];
    let text = text.to_ascii_lowercase();
    if !text.contains(['[', '(', '{', '\\']) {
        return text;
    }
    let dotted = DOTS.iter().fold(text, |text, dot| text.replace(dot, "."));
    dotted
        .replace("[:]", ":")
        .replace("[::]", "::")
        .replace("[/]", "/")
}

fn address_entry(text: &str) -> Option<Entry> {
    let (first, last) = if let Some((base, prefix)) = text.split_once('/') {
        let host_bits = match base.contains(':') {
            true => 128u32.checked_sub(decimal(prefix, 3)?)?,
            false => 32u32.checked_sub(decimal(prefix, 3).or_else(|| netmask(prefix))?)?,
        };
        let hosts = u128::MAX.checked_shr(128 - host_bits).unwrap_or(0);
        let base = address(base)?;
        (base & !hosts, base | hosts)
    } else if let Some((first, last)) = text.split_once('-') {
        (address(first.trim())?, address(last.trim())?)
    } else if let Some(single) = address(text) {
        (single, single)
    } else {
        return endpoint(text).map(spell_address).map(Entry::Endpoint);
    };
    if first == last {
        return Some(Entry::Item(spell_address(first)));
    }
    (first < last).then_some(Entry::Range(AddressRange { first, last }))
}

/// The length of the prefix that a mask such as `255.255.255.0` stands for.
fn netmask(text: &str) -> Option<u32> {
    let mask = ipv4(text)?.to_bits();
    (mask.leading_ones() == mask.count_ones()).then_some(mask.leading_ones())
}

fn endpoint(text: &str) -> Option<u128> {
    let (host, port) = text.rsplit_once(':')?;
    u16::try_from(decimal(port, 5)?).ok()?;
    address(host).filter(|_| host.starts_with('[') || !host.contains(':'))
}

/// The address as 128 bits, IPv4 in its mapped form.
fn address(text: &str) -> Option<u128> {
    let bracketed = text.strip_prefix('[').and_then(|t| t.strip_suffix(']'));
    let text = bracketed.unwrap_or(text);
    let address = match text.rsplit_once(':') {
        None => ipv4(text)?.to_ipv6_mapped(),
        Some((head, tail)) if tail.contains('.') => {
            format!("{head}:{}", ipv4(tail)?).parse().ok()?
        }
        Some(_) => text.parse::<Ipv6Addr>().ok()?,
    };
    Some(address.to_bits())
}

/// Leading zeros are padding, never a sign of octal.
fn ipv4(text: &str) -> Option<Ipv4Addr> {
    let octets = text
        .split('.')
        .map(|part| u8::try_from(decimal(part, 3)?).ok());
    let octets: [u8; 4] = octets.collect::<Option<Vec<_>>>()?.try_into().ok()?;
    Some(octets.into())
}

fn decimal(text: &str, most_digits: usize) -> Option<u32> {
    let plain = text.len() <= most_digits && text.bytes().all(|b| b.is_ascii_digit());
    text.parse().ok().filter(|_| plain)
}

fn spell_address(bits: u128) -> String {
    Ipv6Addr::from_bits(bits).to_canonical().to_string()
}

fn domain(text: &str) -> Option<String> {
    let ascii = idna::domain_to_ascii(text).ok()?;
    let name = ascii.strip_suffix('.').unwrap_or(&ascii);
    let is_label = |label: &str| {
        let allowed = |b: u8| b.is_ascii_alphanumeric() || b == b'-' || b == b'_';
        (1..=63).contains(&label.len()) && label.bytes().all(allowed)
    };
    let (_, top) = name.rsplit_once('.')?;
    let valid = name.len() <= 253
        && name.split('.').all(is_label)
        && top.starts_with(|c: char| c.is_ascii_alphabetic());
    valid.then(|| name.to_owned())
}

fn digest(text: &str) -> Option<String> {
    let valid = [32, 40, 56, 64, 96, 128].contains(&text.len())
        && text.bytes().all(|b| b.is_ascii_hexdigit());
    valid.then(|| text.to_ascii_lowercase())
}
