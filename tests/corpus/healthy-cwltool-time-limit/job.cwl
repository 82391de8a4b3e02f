cwlVersion: v1.2
class: CommandLineTool
requirements:
  ToolTimeLimit: {timelimit: 14}
baseCommand: python3
inputs:
  script: {type: File, default: {class: File, location: step.py}, inputBinding: {position: 1}}
outputs: []
