# Code-search questions for Apache Commons Validator 1.10.0, each with the methods that answer it.
# Run with `pytest experiments/commons-validator-search.yaml`.
#
# They are model-labelled from the names of the classes and methods, and were written before any retriever ran on this
# project. They are kept apart: nothing is tuned on them. commons-cli-search.yaml explains the grades and the tags.

project:
  artifact: commons-validator:commons-validator:1.10.0

queries:
  - id: isbn13
    query: convert a 10 digit ISBN to ISBN-13
    grep_pattern: ISBN13
    tags: [named]
    relevant:
      - {name: convertToISBN13, path: src/main/java/org/apache/commons/validator/routines/ISBNValidator.java, grade: 2}

  - id: ipv6
    query: is this a valid IPv6 address
    grep_pattern: IPv6
    tags: [named]
    relevant:
      - {name: isValidInet6Address, path: src/main/java/org/apache/commons/validator/routines/InetAddressValidator.java, grade: 2}

  - id: country_tld
    query: check a country code top-level domain
    grep_pattern: country
    tags: [named]
    relevant:
      - {name: isValidCountryCodeTld, path: src/main/java/org/apache/commons/validator/routines/DomainValidator.java, grade: 2}
      - {name: isValidTld, path: src/main/java/org/apache/commons/validator/routines/DomainValidator.java, grade: 1}

  - id: url_path
    query: validate the path part of a URL
    grep_pattern: path
    tags: [named]
    relevant:
      - {name: isValidPath, path: src/main/java/org/apache/commons/validator/routines/UrlValidator.java, grade: 2}
      - {name: isValidPath, path: src/main/java/org/apache/commons/validator/UrlValidator.java, grade: 1}

  - id: email_comments
    query: strip comments from an email address
    grep_pattern: comment
    tags: [named]
    relevant:
      - {name: stripComments, path: src/main/java/org/apache/commons/validator/EmailValidator.java, grade: 2}

  - id: time_zone
    query: adjust a calendar to another time zone
    grep_pattern: TimeZone
    tags: [named]
    relevant:
      - {name: adjustToTimeZone, path: src/main/java/org/apache/commons/validator/routines/CalendarValidator.java, grade: 2}

  - id: quarter
    query: which quarter of the year a date is in
    grep_pattern: quarter
    tags: [named]
    relevant:
      - {name: calculateQuarter, path: src/main/java/org/apache/commons/validator/routines/AbstractCalendarValidator.java, grade: 2}
      - {name: compareQuarters, path: src/main/java/org/apache/commons/validator/routines/AbstractCalendarValidator.java, grade: 1}

  - id: javascript
    query: load the JavaScript function of a validator action
    grep_pattern: JavaScript
    tags: [named]
    relevant:
      - {name: loadJavascriptFunction, path: src/main/java/org/apache/commons/validator/ValidatorAction.java, grade: 2}
      - {name: readJavaScriptFile, path: src/main/java/org/apache/commons/validator/ValidatorAction.java, grade: 1}

  - id: form_for_locale
    query: find the form for a locale
    grep_pattern: locale
    tags: [named]
    relevant:
      - {name: getForm, path: src/main/java/org/apache/commons/validator/ValidatorResources.java, grade: 2}
      - {name: getFormSet, path: src/main/java/org/apache/commons/validator/ValidatorResources.java, grade: 1}

  - id: card_length
    query: check the length of a credit card number
    grep_pattern: length
    tags: [named]
    relevant:
      - {name: validLength, path: src/main/java/org/apache/commons/validator/routines/CreditCardValidator.java, grade: 2}
      - {name: createRangeValidator, path: src/main/java/org/apache/commons/validator/routines/CreditCardValidator.java, grade: 1}

  - id: punycode
    query: turn an international host name into punycode
    grep_pattern: punycode
    tags: [paraphrase]
    relevant:
      - {name: unicodeToASCII, path: src/main/java/org/apache/commons/validator/routines/DomainValidator.java, grade: 2}

  - id: new_suffixes
    query: register additional internet suffixes at start-up
    grep_pattern: additional
    tags: [paraphrase]
    relevant:
      - {name: updateTLDOverride, path: src/main/java/org/apache/commons/validator/routines/DomainValidator.java, grade: 2}

  - id: bank_account
    query: is this an international bank account number
    grep_pattern: bank
    tags: [paraphrase]
    relevant:
      - {name: isValid, path: src/main/java/org/apache/commons/validator/routines/IBANValidator.java, grade: 2}
      - {name: validate, path: src/main/java/org/apache/commons/validator/routines/IBANValidator.java, grade: 2}
      - {name: isValid, path: src/main/java/org/apache/commons/validator/routines/checkdigit/IBANCheckDigit.java, grade: 1}

  - id: money
    query: read an amount of money, with or without the dollar sign
    grep_pattern: symbol
    tags: [paraphrase]
    relevant:
      - {name: parse, path: src/main/java/org/apache/commons/validator/routines/CurrencyValidator.java, grade: 2}

  - id: decimal_places
    query: how many decimal places a number may have
    grep_pattern: decimal
    tags: [paraphrase]
    relevant:
      - {name: determineScale, path: src/main/java/org/apache/commons/validator/routines/AbstractNumberValidator.java, grade: 2}

  - id: magazine_barcode
    query: barcode for a magazine's serial number
    grep_pattern: barcode
    tags: [paraphrase]
    relevant:
      - {name: convertToEAN13, path: src/main/java/org/apache/commons/validator/routines/ISSNValidator.java, grade: 2}

  - id: host_and_port
    query: check the host and port of a link
    grep_pattern: port
    tags: [paraphrase]
    relevant:
      - {name: isValidAuthority, path: src/main/java/org/apache/commons/validator/routines/UrlValidator.java, grade: 2}
      - {name: isValidAuthority, path: src/main/java/org/apache/commons/validator/UrlValidator.java, grade: 1}

  - id: whitespace_only
    query: is the text missing or only whitespace
    grep_pattern: whitespace
    tags: [paraphrase]
    relevant:
      - {name: isBlankOrNull, path: src/main/java/org/apache/commons/validator/GenericValidator.java, grade: 2}

  - id: prerequisite_rules
    query: execute the rules that another rule requires first
    grep_pattern: depend
    tags: [paraphrase]
    relevant:
      - {name: runDependentValidators, path: src/main/java/org/apache/commons/validator/Field.java, grade: 2}
      - {name: validateForRule, path: src/main/java/org/apache/commons/validator/Field.java, grade: 1}

  - id: mailbox_name
    query: check the part of an email before the at sign
    grep_pattern: user
    tags: [paraphrase]
    relevant:
      - {name: isValidUser, path: src/main/java/org/apache/commons/validator/routines/EmailValidator.java, grade: 2}
      - {name: isValidUser, path: src/main/java/org/apache/commons/validator/EmailValidator.java, grade: 1}
