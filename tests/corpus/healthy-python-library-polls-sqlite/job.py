import study

print(study.next_trial("study.db").result())
