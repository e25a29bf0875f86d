    while (not (has-key $completions $command)) {
        set command = $command[..(str:last-index $command ';')]
    }
    if (or (eq $command flitsim) (str:has-prefix $command 'flitsim;help') (str:has-prefix $words[-1] '-')) {
        $completions[$command]
    } else {
        edit:complete-filename $words[-1]
    }
