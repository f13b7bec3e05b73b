# Homebrew's own style, where that differs from RuboCop's.
AllCops:
  NewCops: enable
  SuggestExtensions: false
Layout/SpaceAroundOperators:
  Enabled: false
Style/StringLiterals:
  EnforcedStyle: double_quotes
Style/WordArray:
  MinSize: 4
