name: accuracy-amazon-beauty
description: sasrec with its defaults on Amazon Beauty, with each user's last item held out
datasets: [amazon-beauty]
recommenders: [sasrec]
split: {by: last}
seeds: [0]
