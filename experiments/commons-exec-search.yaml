# Code-search questions for Apache Commons Exec 1.5.0, each with the methods that answer it.
# Run with `pytest experiments/commons-exec-search.yaml`.
#
# They are model-labelled from the names of the classes and methods, and were written before any retriever ran on this
# project. They are kept apart: nothing is tuned on them. commons-cli-search.yaml explains the grades and the tags.

project:
  artifact: org.apache.commons:commons-exec:1.5.0

queries:
  - id: quote
    query: quote an argument that contains spaces
    grep_pattern: quote
    tags: [named]
    relevant:
      - {name: quoteArgument, path: src/main/java/org/apache/commons/exec/util/StringUtils.java, grade: 2}
      - {name: addArgument, path: src/main/java/org/apache/commons/exec/CommandLine.java, grade: 1}

  - id: parse_command
    query: parse a command line string
    grep_pattern: parse
    tags: [named]
    relevant:
      - {name: parse, path: src/main/java/org/apache/commons/exec/CommandLine.java, grade: 2}
      - {name: translateCommandline, path: src/main/java/org/apache/commons/exec/CommandLine.java, grade: 1}

  - id: working_directory
    query: check that the working directory exists
    grep_pattern: exists
    tags: [named]
    relevant:
      - {name: checkWorkingDirectory, path: src/main/java/org/apache/commons/exec/DefaultExecutor.java, grade: 2}

  - id: environment
    query: get the environment variables of this process
    grep_pattern: environment
    tags: [named]
    relevant:
      - {name: getProcEnvironment, path: src/main/java/org/apache/commons/exec/environment/EnvironmentUtils.java, grade: 2}
      - {name: getProcEnvironment, path: src/main/java/org/apache/commons/exec/environment/DefaultProcessingEnvironment.java, grade: 2}
      - {name: createProcEnvironment, path: src/main/java/org/apache/commons/exec/environment/DefaultProcessingEnvironment.java, grade: 1}

  - id: merge_maps
    query: merge two maps
    grep_pattern: merge
    tags: [named]
    relevant:
      - {name: merge, path: src/main/java/org/apache/commons/exec/util/MapUtils.java, grade: 2}

  - id: close_streams
    query: close the streams of a process
    grep_pattern: close
    tags: [named]
    relevant:
      - {name: closeProcessStreams, path: src/main/java/org/apache/commons/exec/DefaultExecutor.java, grade: 2}
      - {name: closeCatch, path: src/main/java/org/apache/commons/exec/DefaultExecutor.java, grade: 1}

  - id: separator
    query: fix the file separators in a path
    grep_pattern: separator
    tags: [named]
    relevant:
      - {name: fixFileSeparatorChar, path: src/main/java/org/apache/commons/exec/util/StringUtils.java, grade: 2}

  - id: remove_hook
    query: remove the shutdown hook
    grep_pattern: hook
    tags: [named]
    relevant:
      - {name: removeShutdownHook, path: src/main/java/org/apache/commons/exec/ShutdownHookProcessDestroyer.java, grade: 2}
      - {name: remove, path: src/main/java/org/apache/commons/exec/ShutdownHookProcessDestroyer.java, grade: 1}

  - id: vms_file
    query: create a temporary command file for VMS
    grep_pattern: VMS
    tags: [named]
    relevant:
      - {name: createCommandFile, path: src/main/java/org/apache/commons/exec/launcher/VmsCommandLauncher.java, grade: 2}

  - id: was_killed
    query: was the process killed by the watchdog
    grep_pattern: killed
    tags: [named]
    relevant:
      - {name: killedProcess, path: src/main/java/org/apache/commons/exec/ExecuteWatchdog.java, grade: 2}

  - id: placeholders
    query: fill in dollar-brace placeholders from a dictionary
    grep_pattern: variable
    tags: [paraphrase]
    relevant:
      - {name: stringSubstitution, path: src/main/java/org/apache/commons/exec/util/StringUtils.java, grade: 2}
      - {name: expandArgument, path: src/main/java/org/apache/commons/exec/CommandLine.java, grade: 1}

  - id: bad_status
    query: does this return code mean that the program went wrong
    grep_pattern: exit
    tags: [paraphrase]
    relevant:
      - {name: isFailure, path: src/main/java/org/apache/commons/exec/DefaultExecutor.java, grade: 2}
      - {name: isFailure, path: src/main/java/org/apache/commons/exec/launcher/CommandLauncherImpl.java, grade: 1}
      - {name: isFailure, path: src/main/java/org/apache/commons/exec/launcher/VmsCommandLauncher.java, grade: 1}
      - {name: isFailure, path: src/main/java/org/apache/commons/exec/Executor.java, grade: 1}

  - id: too_long
    query: terminate a child that runs too long
    grep_pattern: timeout
    tags: [paraphrase]
    relevant:
      - {name: timeoutOccured, path: src/main/java/org/apache/commons/exec/ExecuteWatchdog.java, grade: 2}
      - {name: destroyProcess, path: src/main/java/org/apache/commons/exec/ExecuteWatchdog.java, grade: 1}

  - id: tokenize
    query: break a shell string into words, respecting quotes
    grep_pattern: token
    tags: [paraphrase]
    relevant:
      - {name: translateCommandline, path: src/main/java/org/apache/commons/exec/CommandLine.java, grade: 2}
      - {name: parse, path: src/main/java/org/apache/commons/exec/CommandLine.java, grade: 1}

  - id: until_done
    query: block until the background job has ended
    grep_pattern: wait
    tags: [paraphrase]
    relevant:
      - {name: waitFor, path: src/main/java/org/apache/commons/exec/DefaultExecuteResultHandler.java, grade: 2}
      - {name: waitFor, path: src/main/java/org/apache/commons/exec/StreamPumper.java, grade: 1}

  - id: apple
    query: are we running on an Apple computer
    grep_pattern: Mac
    tags: [paraphrase]
    relevant:
      - {name: isFamilyMac, path: src/main/java/org/apache/commons/exec/OS.java, grade: 2}
      - {name: isOs, path: src/main/java/org/apache/commons/exec/OS.java, grade: 1}

  - id: jvm_exit
    query: kill all children when the JVM quits
    grep_pattern: destroy
    tags: [paraphrase]
    relevant:
      - {name: run, path: src/main/java/org/apache/commons/exec/ShutdownHookProcessDestroyer.java, grade: 2}
      - {name: addShutdownHook, path: src/main/java/org/apache/commons/exec/ShutdownHookProcessDestroyer.java, grade: 1}
      - {name: add, path: src/main/java/org/apache/commons/exec/ShutdownHookProcessDestroyer.java, grade: 1}

  - id: key_value
    query: split NAME=value into its two halves
    grep_pattern: key
    tags: [paraphrase]
    relevant:
      - {name: parseEnvironmentVariable, path: src/main/java/org/apache/commons/exec/environment/EnvironmentUtils.java, grade: 2}
      - {name: addVariableToEnvironment, path: src/main/java/org/apache/commons/exec/environment/EnvironmentUtils.java, grade: 1}

  - id: forward_bytes
    query: forward bytes from one pipe to another until the end
    grep_pattern: copies
    tags: [paraphrase]
    relevant:
      - {name: run, path: src/main/java/org/apache/commons/exec/StreamPumper.java, grade: 2}
      - {name: run, path: src/main/java/org/apache/commons/exec/InputStreamPumper.java, grade: 1}
      - {name: createPump, path: src/main/java/org/apache/commons/exec/PumpStreamHandler.java, grade: 1}

  - id: swallow
    query: swallow or rethrow an error, depending on a setting
    grep_pattern: lenient
    tags: [paraphrase]
    relevant:
      - {name: handleException, path: src/main/java/org/apache/commons/exec/util/DebugUtils.java, grade: 2}
