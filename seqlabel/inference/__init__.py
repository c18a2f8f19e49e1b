"""From records to labels: encoding, decoding, span rules, filtering and sampling."""
