"""What a study gives its owner: warnings, the facts for a paper, and the people to pay."""
